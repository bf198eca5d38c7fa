"""How the checks of the image and of the installs report."""


def report(holds: bool, claim: str) -> None:
    print("ok    " if holds else "FAILED", claim, flush=True)
    if not holds:
        raise SystemExit(1)
