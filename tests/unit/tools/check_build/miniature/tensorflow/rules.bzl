"""Bazel's own rules for C++ and shell commands would download their toolchains."""

def _sources(ctx):
    inherited = [dep[DefaultInfo].files for dep in ctx.attr.deps]
    return DefaultInfo(files = depset(ctx.files.srcs, transitive = inherited))

sources = rule(
    _sources,
    attrs = {"srcs": attr.label_list(allow_files = True), "deps": attr.label_list()},
)

def _packed(ctx):
    house = ctx.actions.declare_directory("wheel_house")
    ctx.actions.run_shell(
        inputs = ctx.files.srcs,
        outputs = [house],
        command = '"$PYTHON_BIN_PATH" "$@"',
        arguments = [file.path for file in ctx.files.srcs] + [house.path],
        use_default_shell_env = True,
        progress_message = "Compiling the miniature",
    )
    return DefaultInfo(files = depset([house]))

packed = rule(_packed, attrs = {"srcs": attr.label_list(allow_files = True)})
