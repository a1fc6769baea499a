"""Short ways to look into what a reader returns."""


def xyz_of(contents):
    return [cloud.xyz for cloud in contents.clouds]


def labels_of(contents):
    return [cloud.fields['label'] for cloud in contents.clouds]
