# Prints the man page. Follows read.awk; takes -v version=... and -v docdir=...

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    return "\\&" text
}

# Words in capitals stand for the user's own.
function styled(term, words, total, i, text) {
    total = split(term, words, " ")
    for (i = 1; i <= total; i++)
        text = text (i > 1 ? " " : "") (words[i] ~ /^[A-Z]/ ? "\\fI" : "\\fB") escaped(words[i])
    return text "\\fR"
}

function print_entry(n) {
    print ".TP"
    print section[n] == "Environment" ? ".B " term[n] : styled(term[n])
    print escaped(meaning[n])
}

function print_introduction() {
    print ".TH GENNC 1 \"\" \"gennc " version "\" \"User Commands\""
    print ".SH NAME"
    print "gennc \\- compile spiking neural networks to C or CUDA"
    print ".SH SYNOPSIS"
    print "\\fBgennc\\fR [\\fICOMMAND\\fR] \\fIMODEL.gdl\\fR [\\fIOPTION\\fR]..."
    print ".SH DESCRIPTION"
    print "gennc reads a network that is described in the language GDL, and generates vectorised,"
    print "threaded C or CUDA. The result is a program, and a library with a C API."
    print "Building them takes GNU make and a C compiler, and for CUDA also nvcc."
}

END {
    print_introduction()
    for (n = 1; n <= count; n++) {
        if (n in flag && !((n - 1) in flag)) print ".SH OPTIONS"
        if (section[n] != section[n - 1] && section[n] != "Usage")
            print n in flag ? ".SS " section[n] : ".SH " toupper(section[n])
        print_entry(n)
    }
    print ".SH SEE ALSO"
    print "The manual, which begins with a tutorial, and the examples are in"
    print ".br"
    print escaped(docdir)
}
