# Each test passes for as long as its bug is there. See docs/catalogue.md.
import os
import shutil
import subprocess
import tempfile

import lit.formats

config.name = "catalogue"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mir", ".ll"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = lit_config.params.get("out") or tempfile.mkdtemp(prefix="catalogue-")

name = lit_config.params.get("llc", "llc-22")
llc = shutil.which(name)
if not llc:
    lit_config.fatal("there is no %s: name an llc with -Dllc=PATH" % name)
llc = os.path.abspath(llc)
config.substitutions.append((r"(?<= )llc(?= )", "'%s'" % llc))
if "with assertions" in subprocess.run([llc, "--version"], capture_output=True, text=True).stdout:
    config.available_features.add("asserts")

# FileCheck and not are looked for beside llc, in -Dtools=DIR, and on PATH.
tools = [os.path.dirname(os.path.realpath(llc)), lit_config.params.get("tools"), os.environ["PATH"]]
config.environment["PATH"] = os.pathsep.join(filter(None, tools))
config.environment["LLVM_DISABLE_SYMBOLIZATION"] = "1"
