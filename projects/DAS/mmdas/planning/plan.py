"""What a user may decide about the data, and what was decided."""
from dataclasses import dataclass, field


@dataclass
class Choices:
    """The decisions that a user has made; None leaves one to the data.

    They are the options of ``mmdas adapt`` with these names.
    """
    task: str | None = None
    grid: float | None = None
    source_up: str | None = None
    target_up: str | None = None
    pose: str | None = None
    keep_size: bool | None = None
    source_unit: str | None = None
    target_unit: str | None = None
    scan: bool | None = None
    thin: bool | None = None
    plane: bool | None = None
    bleed: bool | None = None
    edges: bool | None = None
    ground: bool | None = None
    mix: bool | None = None
    sensor: str | None = None


@dataclass
class Plan:
    """What was decided.

    Attributes:
        source (dict): Arguments of the source's ``Domain``.
        target (dict): And of the target's.
        scanner (dict): Arguments of the source's ``VirtualScanner``.
        size (float, optional): The metres that are scaled to 1, if sizes
            are kept.
        stretch (float): The most that augmentation may stretch a cloud, if
            sizes are kept.
        points (int, optional): The most points that the target can fill.
        turns (list[int], optional): How often each class is drawn.
        grid (float, optional): The width of a scene's cells, in metres.
        fields (list[str]): What the network gets of them.
        codes (list[int]): What each class is written as.
        sensor (dict): The preprocessing of a target that is not there yet.
        lines (list[str]): The same in plain sentences.
    """
    source: dict = field(default_factory=dict)
    target: dict = field(default_factory=dict)
    scanner: dict = field(default_factory=dict)
    size: float | None = None
    stretch: float = 0.04
    points: int | None = None
    turns: list[int] | None = None
    grid: float | None = None
    fields: list[str] = field(default_factory=list)
    codes: list[int] = field(default_factory=list)
    sensor: dict = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)

    def settings(self) -> dict:
        """Give the ``plan`` of ``build_config``: all but the domains' own
        options."""
        by_type: dict = {}
        if self.size:
            by_type.update(
                RandomCloudJitter=dict(sigma=0.005, relative=True),
                StrongView=dict(keep_size=True, stretch=self.stretch,
                                noise=0.01))
        if self.target.get('ground'):
            by_type['ShapeMeasures'] = dict(ground=True)
        if self.turns:
            by_type['StreamSampler'] = dict(turns=self.turns)
        if self.scanner.get('occlusion'):
            by_type.setdefault('StrongView', {})['cut'] = 0.0
        if self.target.get('up') == 'none' and not self.target.get('flat'):
            by_type['RandomCloudRotation'] = dict(any_axis=True)
        if self.grid:
            by_type.update(VoxelUNet=dict(grid=self.grid),
                           RandomCropChange=dict(grid=self.grid))
        rare = dict(num_points=self.points, fields=self.fields)
        return dict(by_type=by_type, **{k: x for k, x in rare.items() if x})
