"""Random C++ programs that build options in every way, and change things before they use them."""

PRELUDE = """
#include "show.h"
int calls = 0;
at::Tensor next_input() { return at::ones({1}).to(++calls % 2 ? at::kInt : at::kDouble); }
at::ScalarType next_dtype() { return ++calls % 3 ? at::kFloat : at::kHalf; }
void retype(at::Tensor& t) { t = t.to(next_dtype()); }
"""
TENSORS = ("x", "y", "z", "all[i]", "(*p)")
DTYPES = ("at::kFloat", "torch::kF64", "at::kHalf", "d", "next_dtype()", "maybe")
SETTERS = {
    "dtype": (*DTYPES, *(f"{each}.dtype()" for each in TENSORS), "x.options().dtype()"),
    "device": ("at::kMeta", "at::kCPU", "at::kMeta, 0", '"cpu"', "y.device()"),
    "layout": ("at::kStrided", "x.layout()", "std::nullopt"),
    "pinned_memory": ("false", "std::nullopt"),
    "requires_grad": ("false", "false", "flag", "true"),
    "memory_format": ("at::MemoryFormat::ChannelsLast", "std::nullopt"),
}
CALLS = (
    "at::zeros({{1, 2, 3, 4}}, {})",
    "at::empty({{1, 2, 3, 4}}, {})",
    "torch::empty({{1, 2, 3, 4}}, {})",
    "torch::ones({{2}}, {})",
    "torch::empty_like(y, {}, at::MemoryFormat::Contiguous)",
    "x.new_ones({{2}}, {})",
    "at::arange(3, {})",
)
CHANGES = (
    "x = x.to(next_dtype());",
    "retype(x);",
    "retype(z);",
    "retype(*p);",
    "retype(all[0]);",
    "std::swap(x, z);",
    "i = 1 - i;",
    "d = next_dtype();",
    "p = &z;",
)


def _options(random, names, depth=0):
    tensor = random.choice(TENSORS)
    text = random.choice(
        [f"{tensor}.options()", "at::TensorOptions()", "at::dtype(d)", "p->options()"] * 2
        + ["next_input().options()", *names * 6]
    )
    if depth == 0 and random.random() < 0.15:
        first, second = (_options(random, names, 1) for _ in range(2))
        text = random.choice([f"(flag ? {first} : {second})", f"{first}.merge_in({second})"])
    for _ in range(random.choice([0, 0, 1, 1, 2, 3])):
        setter = random.choice(["dtype", "device"] * 3 + list(SETTERS))
        text += f".{setter}({random.choice(SETTERS[setter])})"
    return text


def _block(random, names, helpers, depth):
    names, lines = list(names), []
    for _ in range(random.randint(3, 8) if depth == 0 else 3):
        choice = random.random()
        if choice < 0.25:
            name = f"o{depth}_{len(lines)}"
            lines.append(f"auto {name} = {_options(random, names)};")
            names.append(name)
        elif choice < 0.4:
            lines.append(random.choice(CHANGES))
        elif choice < 0.45 and names:
            lines.append(f"{random.choice(names)} = {_options(random, names)};")
        elif choice < 0.55 and depth < 2:
            body = _block(random, names, helpers, depth + 1)
            forms = ("for (int k = 0; k < 2; ++k) {{\n{}\n}}", "[&] {{\n{}\n}}();")
            lines.append(random.choice(forms).format(body))
        else:
            call = random.choice([*CALLS, *helpers]).format(_options(random, names))
            lines.append(f"try {{\nshow({call});\n}} catch (const c10::Error&) {{ ++calls; }}")
    return "\n".join(lines)


def random_program(random, functions):
    parts = [PRELUDE]
    for index in range(functions):
        helper = random.choice(CALLS[:4]).format(random.choice(["o", "o.dtype(at::kDouble)"]))
        parts.append(
            f"""
at::Tensor make{index}(const at::TensorOptions& o) {{ return {helper}; }}
void run{index}(at::Tensor x, const at::Tensor& y, at::Tensor& z, bool flag) {{
std::vector<at::Tensor> all = {{x, y}};
at::Tensor other = y;
at::Tensor* p = &other;
int i = 0;
at::ScalarType d = at::kDouble;
std::optional<at::ScalarType> maybe;
{_block(random, [], [f"make{index}({{}})"] * 2, 0)}
std::cout << calls << '\\n';
}}"""
        )
    runs = "".join(f"run{index}(at::ones({{1}}), t, t, flag);\n" for index in range(functions))
    start = "for (bool flag : {false, true}) {\nat::Tensor t = at::ones({1, 2, 3, 4});"
    return "\n".join([*parts, f"int main() {{\n{start}\n{runs}}}\n}}\n"])
