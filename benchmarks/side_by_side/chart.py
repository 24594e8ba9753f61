"""One small chart of the serving figures, for the docs."""

from pathlib import Path

from matplotlib.figure import Figure
from table import Row

OUR_COLOURS, PEER_COLOUR = ["#1f6feb", "#8db8f7"], "#b4bac2"


def draw(panels: dict[str, tuple[Row, Row]], path: Path) -> None:
    """A panel for each title, from its usual row and the one held to gRPC."""
    figure = Figure(figsize=(3.2 * len(panels), 2), dpi=150, layout="constrained")
    for axes, (title, (row, grpc)) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        best: dict[str, float] = {}
        for name, value in row.peers.items():  # a peer with several set-ups is shown at its best
            peer = name.split()[0]
            best[peer] = (max if row.more_is_better else min)(value, best.get(peer, value))
        figures = {"steering, local": row.ours, "steering, gRPC": grpc.ours} | best
        bars = axes.barh(list(figures), figures.values(), 0.62, color=OUR_COLOURS + [PEER_COLOUR] * len(best))
        axes.bar_label(bars, list(map(row.figure, figures.values())), padding=3, fontsize=8)
        better = "more" if row.more_is_better else "less"
        axes.set_title(f"{title}\n({better} is better)", loc="left", fontsize=9)
        axes.set(xticks=[], xlim=(0, 1.6 * max(figures.values())))
        axes.invert_yaxis()
        axes.tick_params(length=0, labelsize=8)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path)
