- func: causal_mask(SymInt n, *, ...) -> Tensor
  doc: 0 where a token may attend, and minus infinity elsewhere.
  dtypes: floating
  kernel: |
    for q, k in grid(n, n):
        out[q, k] = 0.0 if k <= q else -inf

- func: mask_scores(Tensor scores, float scale=1.0) -> Tensor
  doc: Scales the scores, and hides the future from each token.
  dispatch:
    CompositeImplicitAutograd: mask_scores
