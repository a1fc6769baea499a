"""Pack MMDAS for a Linux machine that has a GPU and torch, but no network.

The folder gets this checkout's files and, as wheels, the packages that they
need, in the versions installed here. On that machine, `source FOLDER/enter`
unpacks both into a temporary folder and changes to the checkout.
"""
import re
import shutil
import subprocess
import sys
import tarfile
from argparse import ArgumentParser
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parents[1]
WANTED = ('mmdas[lite]', 'pytest', 'onnxruntime')
# torch must suit the machine's driver. OpenMMLab's packages ask for the
# others, and MMDAS runs without them.
LEFT_OUT = ('torch', 'open3d', 'opencv-python', 'black', 'flake8', 'plotly',
            'jupyter')
PLATFORMS = ['manylinux1_x86_64', 'manylinux2014_x86_64',
             *(f'manylinux_2_{minor}_x86_64' for minor in range(17, 32))]
ENTER = """\
# Source this in bash. $PYTHON, by default python3, must have torch.
export PYTHON=${PYTHON:-python3}
_pack=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
_home=$(mktemp -d)
"$PYTHON" -m pip install -q --no-index --no-deps --no-compile \\
    --target "$_home/site" "$_pack"/wheels/*.whl || return
"$PYTHON" -W ignore -m compileall -qq -j 0 "$_home/site"
tar -xf "$_pack/mmdas.tar.gz" -C "$_home" && cd "$_home/mmdas" || return
ln -s ../../../configs projects/DAS/mmdas/configs
mkdir "$_home/bin" && export PATH=$_home/bin:$PATH
printf '#!/bin/sh\\nexec "$PYTHON" -m mmdas "$@"\\n' > "$_home/bin/mmdas"
chmod +x "$_home/bin/mmdas"
export PYTHONPATH=$PWD/projects/DAS:$_home/site${PYTHONPATH:+:$PYTHONPATH}
"""


def needed(present: set[str]) -> dict[str, str]:
    """Give the version of each package that the machine lacks, by name."""
    versions, seen = {}, set()
    waiting = list(map(Requirement, WANTED))
    while waiting:
        wanted = waiting.pop()
        name = canonicalize_name(wanted.name)
        if name in present or (name, *wanted.extras) in seen:
            continue
        seen.add((name, *wanted.extras))
        versions[str(name)] = metadata.version(name)
        waiting += [
            need for need in map(Requirement, metadata.requires(name) or ())
            if not need.marker or any(need.marker.evaluate(dict(extra=extra))
                                      for extra in ('', *wanted.extras))]
    del versions['mmdas']
    return versions


def read_names(text: str) -> set[str]:
    """Read the packages of `pip list` or `pip freeze`."""
    return set(map(canonicalize_name, re.findall(r'^\w[\w.-]*', text, re.M)))


def write_source(folder: Path) -> None:
    """Write the files that git tracks or would add, and the way in."""
    names = subprocess.check_output(
        ['git', 'ls-files', '-z', '--cached', '--others',
         '--exclude-standard'], cwd=ROOT, text=True).split('\0')
    with tarfile.open(folder / 'mmdas.tar.gz', 'w:gz') as archive:
        for name in names:
            path = ROOT / name
            if path.is_file() and folder.resolve() not in path.parents:
                archive.add(path, f'mmdas/{name}')
    (folder / 'enter').write_text(ENTER)


def write_wheels(folder: Path, versions: dict[str, str], python: str) -> None:
    """Download wheels, unless the folder already has just these."""
    pins = [f'{name}=={version}' for name, version in sorted(versions.items())]
    record, text = folder / 'wheels.txt', '\n'.join([f'# {python}', *pins, ''])
    if record.is_file():
        if record.read_text() == text:
            return
        record.unlink()
    shutil.rmtree(folder / 'wheels', ignore_errors=True)
    if subprocess.call([
            sys.executable, '-m', 'pip', 'download', '-q', '--no-deps',
            '--only-binary=:all:', '--python-version', python,
            *(f'--platform={platform}' for platform in PLATFORMS), '--dest',
            str(folder / 'wheels'), *pins]):
        sys.exit('pack: pip could not fetch the wheels; see above.')
    record.write_text(text)


def main() -> None:
    """Fill the folder, or bring an earlier one up to date."""
    parser = ArgumentParser(description=__doc__)
    add = parser.add_argument
    add('folder', type=Path)
    add('--python', default='{}.{}'.format(*sys.version_info), metavar='3.N',
        help="the machine's Python (default: %(default)s)")
    add('--has', type=Path, metavar='FILE',
        help="the machine's `pip list`; those packages are left out")
    args = parser.parse_args()
    folder = args.folder
    if args.has and not args.has.is_file():
        parser.error(f'--has: there is no file {args.has}')
    if folder.exists() and not (folder / 'enter').is_file() and (
            folder.is_file() or any(folder.iterdir())):
        parser.error(f'{folder} is not an earlier pack. Give a new folder.')
    present = read_names(args.has.read_text() if args.has else '')
    folder.mkdir(parents=True, exist_ok=True)
    write_source(folder)
    write_wheels(folder, needed({*present, *LEFT_OUT} - {'mmdas'}),
                 args.python)
    size = sum(path.stat().st_size for path in folder.rglob('*'))
    print(f'Packed {size / 1e6:.0f} MB. On the other machine, run: source '
          f'{folder.resolve().name}/enter')


if __name__ == '__main__':
    main()
