"""`python -m peakline_service` is the `peakline` command."""

if __name__ == "__main__":
    from peakline_service.cli import app

    app(prog_name="peakline")
