"""Where each released module, function, class and method is now. `old_imports.py` serves these.

Paths start below `vdsim_ros`. There are three kinds of row:

- `"old.module": "new.module"` is a module that has moved.
- `"old.module:Old": "new.module:New"` is a name that has changed, or has left its module.
- `"present.module:PresentClass.old": "new"` is a method or an attribute that has been renamed.
"""

OLD_NAMES = {
    "spec.source:MAX_KEY": "spec.yaml_text:MAX_KEY",
    "spec.source:MAX_VALUES": "spec.yaml_text:MAX_VALUES",
    "spec.source:dump_yaml": "spec.yaml_text:dump_yaml",
    "spec.source:parse_yaml": "spec.yaml_text:parse_yaml",
    "spec.source:read_yaml": "spec.yaml_text:read_yaml",
    "spec.source:scalar": "spec.yaml_text:scalar",
}
