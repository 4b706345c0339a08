# Both take the whole repository, since a function and its callers must change together.
- id: opmint-migrate
  name: opmint migrate
  description: Rewrite TensorOptions code and legacy tensor constructors, where that is safe.
  entry: opmint migrate . --write
  language: python
  types_or: [c++, cuda, header, python]
  pass_filenames: false
- id: opmint-migrate-check
  name: opmint migrate --check
  description: Fail if there is TensorOptions code or a legacy tensor constructor to rewrite.
  entry: opmint migrate . --check
  language: python
  types_or: [c++, cuda, header, python]
  pass_filenames: false
