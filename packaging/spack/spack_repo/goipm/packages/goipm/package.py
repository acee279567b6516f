import os
from typing import List

from spack_repo.builtin.build_systems.makefile import MakefilePackage

from spack.package import *


class Goipm(MakefilePackage):
    """A profiler for MPI and OpenMP programs that is cheap enough to leave on.
    It writes IPM's banner and log, and reports POP's efficiencies."""

    # The source is a checkout: spack dev-build goipm@0.1.0, or spack develop.
    manual_download = True

    version("0.1.0")

    requires("platform=linux")
    requires("target=x86_64:", "target=aarch64:", policy="one_of")

    depends_on("c", type="build")
    depends_on("go@1.26:", type="build")
    # Only its mpi.h is used. The result serves every MPI of the same ABI.
    depends_on("mpi@3:", type="build")

    @property
    def build_targets(self) -> List[str]:
        # An MPI without wrappers, such as cray-mpich~wrappers, gives the plain compiler or none.
        mpi = self.spec["mpi"]
        folders = [os.path.dirname(header) for header in find(mpi.prefix.include, "mpi.h")]
        return ["MPICC=" + " ".join([getattr(mpi, "mpicc", ""), *folders]).strip()]

    @property
    def install_targets(self) -> List[str]:
        return [*self.build_targets, f"PREFIX={self.prefix}", "install"]

    def setup_build_environment(self, env: EnvironmentModifications) -> None:
        env.set("GOTOOLCHAIN", "local")

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        env.set("GOIPM_ROOT", self.prefix)
        env.set("IPM_ONLY_MPI", "1")
        env.append_path("LD_PRELOAD", self.prefix.lib.join("libgoipm.so"))
