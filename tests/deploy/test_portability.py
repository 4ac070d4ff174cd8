"""The program starts on glibc 2.28, whatever the machine that built it has."""

import re

from cluster_support import C_LIBRARY, newest_glibc, roam, run


def test_nothing_that_roam_loads_needs_a_newer_c_library():
    loaded = re.findall(r"(\S+) => (\S+)", run("ldd", roam()).stdout)
    libraries = [path for name, path in loaded if not C_LIBRARY.fullmatch(name.split("/")[-1])]
    assert any("libtorch_cpu" in path for path in libraries)
    assert (2, 17) <= newest_glibc([roam(), *libraries]) <= (2, 28)
