"""Install into this Python environment as pip would: install_with_uv.py SETTINGS ARGUMENT...

uv installs several times as fast as pip, but reads none of pip's configuration. So this hands it
the SETTINGS that `pip config list` has printed, and fails if uv cannot follow one of them.
"""

import ast
import os
import sys

# Each setting of pip has its variable for uv, and the separator of that variable's values.
VARIABLES = {
    "index-url": ("UV_DEFAULT_INDEX", " "),
    "extra-index-url": ("UV_INDEX", " "),
    "find-links": ("UV_FIND_LINKS", ","),
    "constraint": ("UV_CONSTRAINT", " "),
    "trusted-host": ("UV_INSECURE_HOST", " "),
    "cert": ("SSL_CERT_FILE", " "),
    "timeout": ("UV_HTTP_TIMEOUT", " "),
    "default-timeout": ("UV_HTTP_TIMEOUT", " "),
    "retries": ("UV_HTTP_RETRIES", " "),
}
# These do not change what is installed in a virtual environment, or where it comes from.
HARMLESS = {
    *("break-system-packages", "disable-pip-version-check", "no-color", "no-input"),
    *("cache-dir", "config-file", "no-cache-dir", "no-warn-script-location"),
    *("progress-bar", "quiet", "require-virtualenv", "root-user-action", "verbose"),
}
SECTIONS = ("global", "install", ":env:")  # a later one overrides an earlier one


def uv_variables(listing: str) -> dict[str, str]:
    """Return the environment variables that give uv the settings that pip has listed."""
    settings = dict(line.split("=", 1) for line in listing.splitlines())
    variables = {"UV_INDEX_STRATEGY": "unsafe-best-match"}  # as pip, the best of all indexes
    for section in SECTIONS:
        for key, quoted in settings.items():
            place, _, name = key.partition(".")
            values = ast.literal_eval(quoted).split()
            if place != section or name in HARMLESS or not values:
                continue
            if name not in VARIABLES:
                sys.exit(f"pip has the setting {name}, so pip installs and not uv")
            variable, separator = VARIABLES[name]
            variables[variable] = separator.join(values)
    return variables


if __name__ == "__main__":
    # uv's own settings are left out, so that the packages come from where pip would take them.
    kept = {name: value for name, value in os.environ.items() if not name.startswith("UV_")}
    uv = os.path.join(sys.prefix, "bin", "uv")
    command = [uv, "--no-config", "pip", "install", "--python", sys.executable, *sys.argv[2:]]
    os.execve(uv, command, kept | uv_variables(sys.argv[1]))
