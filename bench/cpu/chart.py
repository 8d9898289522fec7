"""The README's chart: how many times as fast as the fastest peer isonn is."""

from html import escape

#: A network, a thread count, the fastest peer's time over ours, and that peer.
Bar = tuple[str, int, float, str]

LEFT, TOP, WIDTH, BAR, GAP = 210, 44, 720, 13, 9
COLOURS = ("#1f6feb", "#8ab4f8")


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def draw_chart(bars: list[Bar]) -> str:
    unit = (WIDTH - LEFT - 190) / max(1, *(ratio for _, _, ratio, _ in bars))
    shapes = [text(LEFT, 22, "Speed, as a multiple of the fastest other runtime's")]
    y = TOP - GAP
    network_above = None
    for network, threads, ratio, peer in bars:
        is_first = network != network_above
        network_above = network
        y += GAP * is_first
        if is_first:
            shapes.append(text(LEFT - 8, y + BAR - 2, network, "end"))
        size = f'width="{ratio * unit:.0f}" height="{BAR - 1}"'
        shapes.append(f'<rect x="{LEFT}" y="{y}" {size} fill="{COLOURS[threads > 1]}"/>')
        label = f"{ratio:.2f} of {peer}, {threads} thread{'s' * (threads > 1)}"
        shapes.append(text(LEFT + max(ratio, 1) * unit + 6, y + BAR - 3, label))
        y += BAR
    shapes.append(f'<path d="M{LEFT + unit:.0f} {TOP - 6}V{y + 6}" stroke="#24292f"/>')
    shapes.append(text(LEFT + unit, y + 20, "as fast", "middle"))
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 32}"'
            ' font-family="sans-serif" font-size="11" fill="#24292f">',
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )
