exports_files([
    "environment.sh",
    "exports.lds",
])
