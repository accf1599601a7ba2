// Gives the lexer's words and punctuators their parts in the grammar.
#include "parser/parser.h"

#include <string.h>

#define WORD(text, token)                                                                          \
    { .spelling = text, .kind = TOKEN_##token }
#define OPERATOR(text, token, operation)                                                           \
    { .spelling = text, .kind = TOKEN_##token, .op = operation }
#define WITH_ASSIGNMENT(text, token, operation)                                                    \
    OPERATOR(text, token, operation), OPERATOR(text "=", COMPOUND_ASSIGN, operation)
#define REFUSED(text, advice)                                                                      \
    { .spelling = text, .kind = TOKEN_UNSUPPORTED, .refusal = advice }

static const char no_structures[] = "declare a variable for each field";
static const char no_storage[] = "a local needs only a type; what lasts between steps is a `var`";
static const char no_functions[] = "code defines no functions; write the expression in place";
static const char real_types[] = "use `scalar`, `float`, `double` or an integer type";

// clang-format off
static const Terminal terminals[] = {
    WORD("model", MODEL), WORD("import", IMPORT), WORD("population", POPULATION),
    WORD("current_source", CURRENT_SOURCE), WORD("synapses", SYNAPSES),
    WORD("custom_update", CUSTOM_UPDATE), WORD("custom_connectivity_update", CONNECTIVITY_UPDATE),
    WORD("record", RECORD), WORD("run", RUN), WORD("of", OF), WORD("in", IN),

    WORD("neuron_model", DEFINITION), WORD("current_source_model", DEFINITION),
    WORD("postsynaptic_model", DEFINITION), WORD("weight_update_model", DEFINITION),
    WORD("custom_update_model", DEFINITION), WORD("custom_connectivity_update_model", DEFINITION),
    WORD("var_init", DEFINITION), WORD("sparse_connectivity", DEFINITION),
    WORD("toeplitz_connectivity", DEFINITION),

    WORD("const", CONST), WORD("for", FOR), WORD("if", IF), WORD("else", ELSE),
    WORD("while", WHILE), WORD("do", DO), WORD("switch", SWITCH), WORD("case", CASE),
    WORD("default", DEFAULT), WORD("break", BREAK), WORD("continue", CONTINUE),
    WORD("for_each_synapse", FOR_EACH_SYNAPSE), WORD("true", LITERAL), WORD("false", LITERAL),

    WORD("scalar", TYPE_WORD), WORD("timepoint", TYPE_WORD), WORD("float", TYPE_WORD),
    WORD("double", TYPE_WORD), WORD("bool", TYPE_WORD), WORD("_Bool", TYPE_WORD),
    WORD("char", TYPE_WORD), WORD("short", TYPE_WORD), WORD("int", TYPE_WORD),
    WORD("long", TYPE_WORD), WORD("signed", TYPE_WORD), WORD("unsigned", TYPE_WORD),
    WORD("size_t", TYPE_WORD), WORD("int8_t", TYPE_WORD), WORD("uint8_t", TYPE_WORD),
    WORD("int16_t", TYPE_WORD), WORD("uint16_t", TYPE_WORD), WORD("int32_t", TYPE_WORD),
    WORD("uint32_t", TYPE_WORD), WORD("int64_t", TYPE_WORD), WORD("uint64_t", TYPE_WORD),

    REFUSED("goto", "use `if`, a loop, `break` or `continue`"),
    REFUSED("return", "a block runs to its end; put the rest of it under an `if`"),
    REFUSED("sizeof", "write the number, or len(xs) for the length of a constant list"),
    REFUSED("enum", "declare constants with `const NAME = value;`"),
    REFUSED("typedef", "write the type in full"),
    REFUSED("struct", no_structures), REFUSED("union", no_structures),
    REFUSED("static", no_storage), REFUSED("extern", no_storage), REFUSED("auto", no_storage),
    REFUSED("register", no_storage), REFUSED("volatile", no_storage),
    REFUSED("restrict", no_storage), REFUSED("void", no_functions), REFUSED("inline", no_functions),
    REFUSED("_Complex", real_types), REFUSED("_Imaginary", real_types),

    WORD("(", LPAREN), WORD(")", RPAREN), WORD("[", LBRACKET), WORD("]", RBRACKET),
    WORD("{", LBRACE), WORD("}", RBRACE), WORD(",", COMMA), WORD(";", SEMICOLON), WORD(":", COLON),
    WORD("?", QUESTION), WORD(".", DOT), WORD("->", ARROW), WORD("$", DOLLAR), WORD("=", EQUALS),

    OPERATOR("||", OR, OP_OR), OPERATOR("&&", AND, OP_AND),
    OPERATOR("==", EQUALITY, OP_EQUAL), OPERATOR("!=", EQUALITY, OP_NOT_EQUAL),
    OPERATOR("<", RELATION, OP_LESS), OPERATOR("<=", RELATION, OP_LESS_EQUAL),
    OPERATOR(">", RELATION, OP_GREATER), OPERATOR(">=", RELATION, OP_GREATER_EQUAL),
    OPERATOR("!", PREFIX, OP_NOT), OPERATOR("~", PREFIX, OP_COMPLEMENT),
    OPERATOR("++", INCREMENT, OP_ADD), OPERATOR("--", INCREMENT, OP_SUBTRACT),
    WITH_ASSIGNMENT("|", BIT_OR, OP_BIT_OR), WITH_ASSIGNMENT("^", BIT_XOR, OP_BIT_XOR),
    WITH_ASSIGNMENT("&", BIT_AND, OP_BIT_AND), WITH_ASSIGNMENT("%", PRODUCT, OP_REMAINDER),
    WITH_ASSIGNMENT("<<", SHIFT, OP_SHIFT_LEFT), WITH_ASSIGNMENT(">>", SHIFT, OP_SHIFT_RIGHT),
    WITH_ASSIGNMENT("+", SIGN, OP_ADD), WITH_ASSIGNMENT("-", SIGN, OP_SUBTRACT),
    WITH_ASSIGNMENT("*", STAR, OP_MULTIPLY), WITH_ASSIGNMENT("/", PRODUCT, OP_DIVIDE),
};
// clang-format on

void learn_terminals(Parser *parser) {
    for (size_t i = 0; i < COUNT_OF(terminals); i++)
        map_put(parser->arena, &parser->terminals, terminals[i].spelling, (void *)&terminals[i]);
}

void add_spellings(Parser *parser, TokenKind kind, Strings *spellings) {
    for (size_t i = 0; i < COUNT_OF(terminals); i++)
        if (terminals[i].kind == kind) PUSH(parser->arena, *spellings, terminals[i].spelling);
}

const Terminal *terminal_at(const Parser *parser, size_t lexeme) {
    Span span = parser->lexemes.items[lexeme].span;
    char spelling[sizeof "custom_connectivity_update_model"] = {0};
    if (span.end - span.begin >= sizeof spelling) return NULL;
    memcpy(spelling, span.source->text + span.begin, span.end - span.begin);
    return map_get(&parser->terminals, spelling);
}

TokenKind token_at(const Parser *parser, size_t lexeme) {
    switch (parser->lexemes.items[lexeme].kind) {
    case LEXEME_END: return TOKEN_YYEOF;
    case LEXEME_NUMBER:
    case LEXEME_CHARACTER: return TOKEN_LITERAL;
    case LEXEME_STRING: return TOKEN_STRING;
    case LEXEME_FAULTY: return TOKEN_FAULTY;
    case LEXEME_WORD:
    case LEXEME_PUNCTUATOR: break;
    }
    const Terminal *terminal = terminal_at(parser, lexeme);
    // Nothing points to a pointer, so `x ** 2` is left to be a syntax error.
    const Lexeme *own = &parser->lexemes.items[lexeme];
    if (terminal && terminal->kind == TOKEN_STAR && lexeme > 0 &&
        own[-1].span.end == own->span.begin && terminal_at(parser, lexeme - 1) == terminal)
        return TOKEN_PRODUCT;
    return terminal ? terminal->kind : TOKEN_NAME;
}

static TokenValue word_value(Parser *parser, TokenKind kind, Span span) {
    const char *text = span_text(parser->arena, span);
    if (kind != TOKEN_LITERAL) return (TokenValue){.TOKEN_NAME = {text, span}};
    return (TokenValue){.TOKEN_LITERAL =
                            NEW(parser->arena, Term, .kind = TERM_BOOLEAN, .span = span,
                                .focus = span, .integer = strcmp(text, "true") == 0)};
}

int gdl_parser_lex(TokenValue *value, Span *span, Parser *parser) {
    TokenKind goal = parser->goal;
    parser->goal = TOKEN_YYEOF;
    if (goal != TOKEN_YYEOF) return goal;

    if (diagnostics_are_full(parser->diagnostics)) parser->next = parser->lexemes.count;
    if (parser->next == parser->lexemes.count) return TOKEN_YYEOF;
    size_t at = parser->next++;
    TokenKind kind = token_at(parser, at);
    *span = parser->lexemes.items[at].span;
    // TokenValue has a member for each token. Those of one type are alike, so one stands for all.
    switch (parser->lexemes.items[at].kind) {
    case LEXEME_WORD: *value = word_value(parser, kind, *span); break;
    case LEXEME_NUMBER: value->TOKEN_LITERAL = number_literal(parser, *span); break;
    case LEXEME_CHARACTER: value->TOKEN_LITERAL = character_literal(parser, *span); break;
    case LEXEME_PUNCTUATOR: value->TOKEN_PREFIX = terminal_at(parser, at)->op; break;
    default: break;
    }
    return kind;
}
