import csv
from dataclasses import dataclass

import numpy as np
from typer.testing import CliRunner

from peakline_service.cli import app


@dataclass
class Command:
    """`peakline cluster` against a real server, in the test's own folder."""

    address: str

    def run(self, *arguments):
        return CliRunner().invoke(app, ["cluster", "--address", self.address, *arguments], catch_exceptions=False)

    def says(self, *arguments):
        outcome = self.run(*arguments)
        assert outcome.exit_code == 0, outcome.output
        return outcome.stdout

    def refuses(self, *arguments):
        outcome = self.run(*arguments)
        assert outcome.exit_code != 0, outcome.output
        return outcome.stderr

    def points(self, *arguments):
        """The numbers that were clustered."""
        self.says(*arguments, "--output", "points.npy")
        return np.load("points.npy")[:, :-4]

    def labels(self, *arguments):
        return np.array([int(row[-4]) for row in self.written(*arguments)[1:]])

    def written(self, *arguments, delimiter=","):
        """The cells of the output as CSV."""
        self.says(*arguments, "--output", "written.csv")
        with open("written.csv", encoding="utf-8", newline="") as file:  # noqa: PTH123
            return list(csv.reader(file, delimiter=delimiter))
