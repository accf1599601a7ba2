# Reads `gennc --help`, the one description of the options, for the other scripts in this folder.
#
# Entry n lies under the heading section[n], and has a term[n] and its meaning[n]. An option also
# has a flag[n] and a value[n], which may be empty. A line of usage may have a command[n].

/^[A-Z].*:$/ {
    heading = substr($0, 1, length($0) - 1)
    next
}

/^(Usage:| +) gennc / || /^  [^ ]/ {
    if (sub(/^Usage:/, "")) heading = "Usage"
    sub(/^ +/, "")
    section[++count] = heading
    term[count] = match($0, /  +/) ? substr($0, 1, RSTART - 1) : $0
    meaning[count] = RSTART ? substr($0, RSTART + RLENGTH) : ""
    split(term[count], words, " ")
    if (/^-/) {
        flag[count] = words[1]
        value[count] = words[2]
    } else if (heading == "Usage" && words[2] ~ /^[a-z]+$/) {
        command[count] = words[2]
    }
    next
}

/^   / {
    sub(/^ +/, "")
    meaning[count] = meaning[count] (meaning[count] == "" ? "" : " ") $0
    next
}

NF {
    print "cannot read this line of the help: " $0 >"/dev/stderr"
    exit 1
}

# The words that an option's value can be, if it lists them.
function choices(n, words) {
    words = value[n]
    return gsub(/\|/, " ", words) ? words : ""
}

# For a shell.
function quoted(text) {
    gsub(/'/, "'\"'\"'", text)
    return "'" text "'"
}
