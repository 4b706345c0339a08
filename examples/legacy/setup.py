import torch
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CppExtension, CUDAExtension

if torch.cuda.is_available():
    extension = CUDAExtension(
        "row_ops._C", ["csrc/rows.cpp", "csrc/rows_cuda.cu"], py_limited_api=True
    )
else:
    extension = CppExtension("row_ops._C", ["csrc/rows.cpp"], py_limited_api=True)

setup(
    name="row-ops",
    packages=["row_ops"],
    ext_modules=[extension],
    cmdclass={"build_ext": BuildExtension},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
