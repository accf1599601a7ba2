# Prints completion for fish. Follows read.awk.

function option(name) {
    if (sub(/^--/, "", name)) return "-l " name
    return (length(name) == 2 ? "-s " : "-o ") substr(name, 2)
}

function argument(n) {
    if (choices(n)) return " -x -a " quoted(choices(n))
    if (value[n] == "DIR") return " -x -a '(__fish_complete_directories)'"
    return value[n] == "FILE" ? " -r" : value[n] != "" ? " -x" : ""
}

END {
    print "# Completion for gennc, generated from its --help."
    for (n = 1; n <= count; n++) {
        described = " -d " quoted(meaning[n])
        if (n in command) print "complete -c gennc -n __fish_use_subcommand -a " command[n] described
        if (n in flag) print "complete -c gennc " option(flag[n]) argument(n) described
    }
}
