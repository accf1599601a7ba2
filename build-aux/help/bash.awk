# Prints completion for bash. Follows read.awk.

function replies(n) {
    if (choices(n)) return "-W " quoted(choices(n))
    return value[n] == "DIR" ? "-d" : value[n] == "FILE" ? "-f" : "-W ''"
}

END {
    print "# Completion for gennc, generated from its --help."
    print "_gennc() {"
    print "    local word=$2 previous=$3 kind"
    print "    # bash cuts --option=value into three words."
    print "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}"
    print "    case $previous in"
    for (n = 1; n <= count; n++) {
        if (n in command) commands = commands " " command[n]
        if (n in flag) flags = flags " " flag[n]
        if (value[n] != "") print "    " flag[n] ") kind=(" replies(n) ") ;;"
    }
    print "    *)"
    print "        kind=(-f -X '!*.gdl' -o plusdirs)"
    print "        [[ $word == -* ]] && kind=(-W " quoted(substr(flags, 2)) ")"
    print "        ;;"
    print "    esac"
    print "    mapfile -t COMPREPLY < <("
    print "        ((COMP_CWORD == 1)) && compgen -W " quoted(substr(commands, 2)) " -- \"$word\""
    print "        compgen \"${kind[@]}\" -- \"$word\""
    print "    )"
    print "}"
    print "complete -o filenames -F _gennc gennc"
}
