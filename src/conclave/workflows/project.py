"""The folder that a command was given, with the settings and the saved runs that go with it."""

from dataclasses import dataclass
from pathlib import Path

from conclave.advisors import keys
from conclave.advisors.registry import PROVIDERS
from conclave.config.load import Config, load
from conclave.config.settings import Settings
from conclave.context import mask
from conclave.context.git import find_root
from conclave.model.record import Run
from conclave.runs.store import RunFolder, Store


@dataclass(frozen=True)
class Project:
    cwd: Path
    root: Path | None  # None outside git
    config: Config

    @classmethod
    def at(cls, cwd: Path) -> "Project":
        root = find_root(cwd)
        config = load(root, PROVIDERS)
        mask.learn(keys.described(config.settings.tools.values()))
        return cls(cwd, root, config)

    @property
    def settings(self) -> Settings:
        return self.config.settings

    @property
    def repository(self) -> str | None:
        return str(self.root) if self.root else None

    @property
    def store(self) -> Store:
        return Store(self.settings.persistence.data_dir)

    def find_folder(self, name: str) -> RunFolder:
        return self.store.find(name, self.repository)

    def find_run(self, name: str) -> Run:
        return self.find_folder(name).load()
