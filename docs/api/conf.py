"""Sphinx's settings for the API reference; `make docs` builds it."""
project = 'MMDAS'
extensions = ['sphinx.ext.autodoc', 'sphinx.ext.napoleon']
autodoc_default_options = {'members': True}
autodoc_inherit_docstrings = False
autodoc_typehints = 'none'
napoleon_use_ivar = True
