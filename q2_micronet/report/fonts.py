"""The installed fonts that a printed figure needs for its text."""

from collections.abc import Iterable

from matplotlib import font_manager

from q2_micronet.messages import Note, listed, note

_PREFERRED = ("Arial", "Helvetica", "Liberation Sans", "DejaVu Sans")


def families_for(texts: Iterable[str]) -> tuple[list[str], list[Note]]:
    """The first has the Latin letters, and each later one some that are still missing."""
    missing = {ord(letter) for text in ("a", *texts) for letter in text if letter.isprintable()}
    # A font of last resort draws a box for every letter.
    installed = {
        font.name: font.fname
        for font in font_manager.fontManager.ttflist
        if font.style == "normal" and font.weight == 400 and "Last Resort" not in font.name
    }
    others = sorted(installed, key=lambda name: ("Sans" not in name, name))
    families = []
    for name in (*filter(installed.__contains__, _PREFERRED), *others):
        if found := missing & font_manager.get_font(installed[name]).get_charmap().keys():
            families.append(name)
            missing -= found
        if not missing:
            return families, []
    message = (
        f"No font here has the letters {listed(map(chr, sorted(missing)))}, so the PDF shows boxes "
        "for them. The SVG keeps them as text. Or install a font that has them, such as Noto Sans "
        "CJK, delete Matplotlib's font cache, and make this page again."
    )
    return families, [note("page", message)]
