// The syntax tree of a GDL file: what was written, with no meaning attached yet.
#ifndef GENNC_PARSER_SYNTAX_H
#define GENNC_PARSER_SYNTAX_H

#include "support/diagnostics.h"

// X(name, spelling, C's precedence: higher binds tighter)
#define OPERATORS(X)                                                                               \
    X(OP_NONE, "", 0)                                                                              \
    X(OP_COMMA, ",", 1)                                                                            \
    X(OP_OR, "||", 4)                                                                              \
    X(OP_AND, "&&", 5)                                                                             \
    X(OP_BIT_OR, "|", 6)                                                                           \
    X(OP_BIT_XOR, "^", 7)                                                                          \
    X(OP_BIT_AND, "&", 8)                                                                          \
    X(OP_EQUAL, "==", 9)                                                                           \
    X(OP_NOT_EQUAL, "!=", 9)                                                                       \
    X(OP_LESS, "<", 10)                                                                            \
    X(OP_LESS_EQUAL, "<=", 10)                                                                     \
    X(OP_GREATER, ">", 10)                                                                         \
    X(OP_GREATER_EQUAL, ">=", 10)                                                                  \
    X(OP_SHIFT_LEFT, "<<", 11)                                                                     \
    X(OP_SHIFT_RIGHT, ">>", 11)                                                                    \
    X(OP_ADD, "+", 12)                                                                             \
    X(OP_SUBTRACT, "-", 12)                                                                        \
    X(OP_MULTIPLY, "*", 13)                                                                        \
    X(OP_DIVIDE, "/", 13)                                                                          \
    X(OP_REMAINDER, "%", 13)                                                                       \
    X(OP_PLUS, "+", 14)                                                                            \
    X(OP_NEGATE, "-", 14)                                                                          \
    X(OP_NOT, "!", 14)                                                                             \
    X(OP_COMPLEMENT, "~", 14)

typedef enum {
#define X(name, spelling, precedence) name,
    OPERATORS(X)
#undef X
} Operator;

const char *operator_spelling(Operator op);
int operator_precedence(Operator op);

// Types as written. The parser reduces C's specifier lists ("unsigned long int") to these.
typedef enum {
    WRITTEN_BOOL,
    WRITTEN_INT8,
    WRITTEN_UINT8,
    WRITTEN_INT16,
    WRITTEN_UINT16,
    WRITTEN_INT32,
    WRITTEN_UINT32,
    WRITTEN_INT64,
    WRITTEN_UINT64,
    WRITTEN_FLOAT,
    WRITTEN_DOUBLE,
    WRITTEN_SCALAR,
    WRITTEN_TIMEPOINT,
} WrittenType;

// An absent name has no text.
typedef struct {
    const char *text;
    Span span;
} Name;

typedef struct Term Term;
typedef LIST(Term *) Terms;

// `name = value`, as a setting or an argument. A positional argument has no name.
typedef struct {
    Name name;
    Term *value;
} Setting;
typedef LIST(Setting) Settings;

typedef enum {
    TERM_INTEGER,     // integer, type (by C's rules for suffix, base and size)
    TERM_REAL,        // real, type (scalar without a suffix)
    TERM_BOOLEAN,     // integer
    TERM_STRING,      // text, with escapes resolved and adjacent literals joined
    TERM_NAME,        // text. As a whole setting's value, `float` and `double` are names too.
    TERM_LIST,        // items
    TERM_UNARY,       // op left
    TERM_BINARY,      // left op right
    TERM_ASSIGN,      // left op= right; op is OP_NONE for `=`; ++x and --x are x += 1 and x -= 1
    TERM_POSTFIX,     // left++ or left--: op is OP_ADD or OP_SUBTRACT
    TERM_CONDITIONAL, // condition ? left : right
    TERM_CAST,        // (type)left
    TERM_CALL,        // text(arguments)
    TERM_INDEX,       // left[right]
    TERM_MEMBER,      // left.text
} TermKind;

// An expression, wherever it stands: in a constant, a binding or a code block.
struct Term {
    TermKind kind;
    Span span;
    Span focus; // the operator, the called name or the member's name; otherwise the span
    Operator op;
    WrittenType type;
    bool dollar; // a name or call written as $(name) or $(name, arguments)
    uint64_t integer;
    double real;
    const char *text;
    Term *condition, *left, *right;
    Terms items;
    Settings arguments;
};

typedef struct {
    Name name;
    Term *value; // may be NULL
    bool is_pointer;
} Declarator;

typedef struct Statement Statement;
typedef LIST(Statement *) Statements;

typedef enum {
    STATEMENT_EXPRESSION,       // value
    STATEMENT_DECLARATION,      // is_const type declarators
    STATEMENT_BLOCK,            // statements; a lone `;` is an empty block
    STATEMENT_IF,               // if (value) body else otherwise
    STATEMENT_FOR,              // for (start; value; advance) body; also `while`
    STATEMENT_DO,               // do body while (value)
    STATEMENT_SWITCH,           // switch (value) body
    STATEMENT_CASE,             // `case value:`, or `default:` without one; a block item of its own
    STATEMENT_BREAK,            //
    STATEMENT_CONTINUE,         //
    STATEMENT_FOR_EACH_SYNAPSE, // body
} StatementKind;

// Parts that were left out are NULL.
struct Statement {
    StatementKind kind;
    Span span;
    Term *value, *advance;
    Statement *start, *body, *otherwise;
    Statements statements;
    bool is_const;
    WrittenType type;
    LIST(Declarator) declarators;
};

// One name of `KIND TYPE name [: MODE] [= default], ...;`. Kinds and modes are checked later.
typedef struct {
    Name kind, name, mode;
    WrittenType type;
    Term *value;
} MemberSyntax;

// `name { statements }`
typedef struct {
    Name name;
    Statement *body; // a STATEMENT_BLOCK
} CodeSyntax;

typedef struct Declaration Declaration;
typedef LIST(Declaration *) Declarations;

// In these forms, name, source and target are paths: a TERM_NAME under any TERM_INDEX.
typedef enum {
    DECLARE_MODEL,               // model name { settings }
    DECLARE_IMPORT,              // import value;  (a TERM_STRING)
    DECLARE_CONST,               // const name = value;
    DECLARE_FOR,                 // for (start; value; advance) { body }
    DECLARE_IF,                  // if (value) { body } else { otherwise }
    DECLARE_DEFINITION,          // keyword name { members, settings and code }
    DECLARE_POPULATION,          // population name : size of value
    DECLARE_CURRENT_SOURCE,      // current_source name : value -> target
    DECLARE_SYNAPSES,            // synapses name : source -> target
    DECLARE_CUSTOM_UPDATE,       // custom_update name : value [-> target] in update_group
    DECLARE_CONNECTIVITY_UPDATE, // custom_connectivity_update name : value -> target in
                                 // update_group
    DECLARE_RECORD,              // record value  (a TERM_MEMBER)
    DECLARE_RUN,                 // run start  (a STATEMENT_BLOCK)
} DeclarationKind;

struct Declaration {
    DeclarationKind kind;
    Span span;
    Name keyword; // the first word, such as "neuron_model"
    Term *name, *size, *value, *source, *target, *advance;
    Name update_group;
    Settings settings;
    Statement *start;
    Declarations body, otherwise;
    LIST(MemberSyntax) members;
    LIST(CodeSyntax) code;
};

#endif
