"""What a validation found."""

from enum import StrEnum

from msgspec import Struct


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class Finding(Struct, frozen=True):
    severity: Severity
    check: str
    path: str  # relative to the project
    message: str
    line: int = 0  # from 1; 0 for a whole file or folder


class CheckedFolder(Struct, frozen=True):
    path: str
    family: str
    level: str = ""  # Spec Kit Memory's: 1, 2, 3 or 3+


class Report(Struct, frozen=True):
    folders: list[CheckedFolder]
    records: int  # how many were checked for supersession links and statuses
    errors: int
    warnings: int
    findings: list[Finding]

    def exit_code(self, strict: bool = False) -> int:
        if self.errors or (strict and self.warnings):
            return 2
        return 1 if self.warnings else 0
