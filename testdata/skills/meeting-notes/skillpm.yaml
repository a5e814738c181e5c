version: 1.2.0
dependencies:
  glossary: ^1.0
