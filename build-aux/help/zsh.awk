# Prints completion for zsh. Follows read.awk.

function action(n) {
    if (choices(n)) return "(" choices(n) ")"
    return value[n] == "DIR" ? "_files -/" : value[n] == "FILE" ? "_files" : " "
}

# A value can share a word with its option: --threads=2, -Ifolder.
function specification(n, text) {
    text = meaning[n]
    gsub(/[][]/, "\\\\&", text)
    if (value[n] == "") return "*" flag[n] "[" text "]"
    return "*" flag[n] (flag[n] ~ /^--/ ? "=" : "+") "[" text "]:" value[n] ":" action(n)
}

END {
    print "#compdef gennc"
    print "# Generated from gennc --help."
    print "local -a commands=("
    for (n = 1; n <= count; n++)
        if (n in command) print "    " quoted(command[n] ":" meaning[n])
    print ")"
    print "_arguments -S \\"
    for (n = 1; n <= count; n++)
        if (n in flag) print "    " quoted(specification(n)) " \\"
    print "    '1: :{_describe command commands; _files -g \"*.gdl\"}' \\"
    print "    '2:model:_files -g \"*.gdl\"'"
}
