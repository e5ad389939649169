"""Where each generation of mlagents-learn keeps a run."""

import glob
from dataclasses import dataclass
from pathlib import Path

from fleet.agent.job import WORK_FOLDER
from fleet.common.versions import version_key


@dataclass(frozen=True)
class Layout:
    run_id: str
    # 0.16 has `models/RUN` and `summaries` where later releases have `results/RUN`.
    before_results: bool
    tensorflow: bool
    # Under `fleet run`, where only the trainer knows its checkpoints.
    is_own: bool = False

    @classmethod
    def of(cls, run_id: str, mlagents: str) -> "Layout":
        return cls(run_id, mlagents.startswith("0.16."), version_key(mlagents) < (0, 22))

    @property
    def links(self) -> dict[str, str]:
        """From the trainer's working folder into the run folder."""
        if self.before_results:
            return {f"models/{self.run_id}": f"models/{self.run_id}", "summaries": "summaries"}
        return {f"results/{self.run_id}": "."}

    def behaviors_folder(self, run_folder: Path) -> Path:
        return run_folder / "models" / self.run_id if self.before_results else run_folder

    @property
    def checkpoint_pattern(self) -> str:
        """A glob for the checkpoints, relative to the run folder."""
        folder = f"models/{glob.escape(self.run_id)}/" if self.before_results else ""
        return folder + self._checkpoint

    @property
    def _checkpoint(self) -> str:
        return WORK_FOLDER if self.is_own else "*/checkpoint" + ("" if self.tensorflow else ".pt")

    def checkpoints(self, behaviors_folder: Path) -> list[Path]:
        """For each behaviour that was saved, the file that a resumed run starts from."""
        return sorted(behaviors_folder.glob(self._checkpoint))
