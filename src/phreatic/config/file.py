"""A study's config file."""

from pathlib import Path
from typing import Any

import yaml

from phreatic.errors import InputError

CONFIG_FILE = "config/config.yaml"


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        # YAML would let a second `wells:` silently replace the first.
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_config(path: str | Path = CONFIG_FILE) -> dict[str, Any]:
    """The file's settings, or a message that names the line at fault."""
    try:
        config = yaml.load(Path(path).read_text("utf-8"), _Loader)
    except OSError:
        raise InputError(
            f"There is no {Path(path).resolve()}. Make a study with: phreatic init FOLDER"
        ) from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{path}{line}: {error.problem}. Give each key once, indent with spaces, and put quotes round "
            "values that start with % or *."
        ) from None
    except (yaml.YAMLError, ValueError) as error:  # such as 2023-02-30
        raise InputError(f"{path} holds an impossible date or character: {error}") from None
    if not isinstance(config, dict):
        raise InputError(f"{path} holds no settings. See the one that phreatic init writes.")
    return config
