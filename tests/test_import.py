import subprocess
import sys


def python(code):
    return subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True)


def test_using_the_names_changes_no_setting_and_starts_no_back_end():
    python("""
import jax
before = dict(jax.config.values)
import hijax
for name in hijax.__all__:
    getattr(hijax, name)
hijax.ga_bp(), hijax.problems.xor()
assert before.items() <= jax.config.values.items()
assert not jax._src.xla_bridge.backends_are_initialized()
""")


def test_the_command_line_loads_no_heavy_library_until_a_command_runs():
    loaded = python("import sys, hijax.cli; print(*sys.modules)").stdout.split()
    assert "hijax.cli.fit" in loaded
    assert not {"jax", "numpy", "pandas", "matplotlib"} & set(loaded)
