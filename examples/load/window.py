from pathlib import Path

import opmint

windows = opmint.load(Path(__file__).with_name("native_functions.yaml"), namespace="windows")
print(windows.welch_window(5))
