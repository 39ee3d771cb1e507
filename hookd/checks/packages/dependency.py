"""One use of a package, and when a name means that package."""

import re
from typing import Literal, NamedTuple

Ecosystem = Literal["python", "npm", "cargo", "go", "java", "dotnet", "other"]


class Dependency(NamedTuple):
    name: str  # As it is written, without a version: `@prisma/client`, `github.com/stretchr/testify`.
    ecosystem: Ecosystem = "other"
    line: int = 0
    is_import: bool = False  # An import may name the project's own module, so it is weaker evidence.

    def is_called(self, name: str) -> bool:
        """Compare whole names as the ecosystem does. `ferrykit` is not `ferrykit-client`."""
        return _canonical(name, self.ecosystem) in {_canonical(own, self.ecosystem) for own in self._names()}

    def _names(self) -> list[str]:
        """Return its own name, and that of each package which it may be a part of."""
        if self.ecosystem == "java" and not self.is_import:  # Either half of `org.mockito:mockito-core`.
            return [self.name, *self.name.split(":")]
        if self.ecosystem == "go" and "." not in self.name.partition("/")[0]:
            return [self.name]  # In the standard library, `log/slog` is no part of `log`.
        if not self.is_import:
            return [self.name, re.sub(r"^docker\.io/(?:library/)?|/v\d+$", "", self.name)]
        separator = "." if self.ecosystem in ("python", "java", "dotnet") else "/"
        parts = self.name.split(separator)
        least = 2 if self.name.startswith("@") else 1  # A scope alone is no package.
        return [separator.join(parts[:count]) for count in range(least, len(parts) + 1)]


def _canonical(name: str, ecosystem: Ecosystem) -> str:
    if ecosystem in ("python", "cargo"):
        return re.sub(r"[-_.]+", "-", name).lower()
    return name if ecosystem in ("go", "java") else name.lower()
