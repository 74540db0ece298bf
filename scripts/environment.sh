# Sourced by the scripts beside it. `use_environment FOLDER EXTRAS` puts a virtual environment with
# this checkout on the PATH, installing on first use and whenever pyproject.toml changes.
root="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"

use_environment() {
    local folder="$root/$1"
    if ! cmp -s "$root/pyproject.toml" "$folder/installed.toml"; then
        echo "Installing into $folder ..." >&2
        "${PYTHON:-python3}" -m venv "$folder"
        "$folder/bin/python" -m pip install --quiet --no-compile --editable "$root[$2]" >&2
        cp "$root/pyproject.toml" "$folder/installed.toml"
    fi
    # Only the modules that are used get byte-compiled, on their first import.
    unset PYTHONDONTWRITEBYTECODE
    export PATH="$folder/bin:$PATH"
}
