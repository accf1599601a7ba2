/* The grammar of GDL. It is LALR(1), and its one conflict is the dangling `else`. */
%require "3.6"
%expect 1

%define api.prefix {gdl_parser_}
%define api.pure full
%define api.token.prefix {TOKEN_}
%define api.token.raw
%define api.value.type union
%define api.location.type {Span}
%define api.header.include {"parser/grammar.h"}
%define parse.error custom
%define parse.lac full
%locations
%param {Parser *parser}

%code requires {
#include "parser/syntax.h"

typedef struct Parser Parser;

// A list such as `const unsigned long int`, as far as it has been read.
typedef struct {
    const char *base;
    int shorts, longs, signeds, unsigneds;
    bool is_const, has_two_bases;
} Specifiers;

typedef LIST(MemberSyntax) MemberList;
}

%code provides {
typedef gdl_parser_token_kind_t TokenKind;
typedef GDL_PARSER_STYPE TokenValue;
}

%code {
#include "parser/parser.h"

// Room for the deepest tree, with the longest rule open at each level.
#define YYMAXDEPTH (16 * MAX_TREE_DEPTH)

#define YYLLOC_DEFAULT(span, parts, count)                                                         \
    ((span) = (count) ? span_join(YYRHSLOC(parts, 1), YYRHSLOC(parts, count))                      \
                      : (Span){YYRHSLOC(parts, 0).source, YYRHSLOC(parts, 0).end,                  \
                               YYRHSLOC(parts, 0).end})

#define TERM(what, where, ...)                                                                     \
    NEW(parser->arena, Term, .kind = TERM_##what, .span = where, __VA_ARGS__)
#define STATEMENT(what, where, ...)                                                                \
    NEW(parser->arena, Statement, .kind = STATEMENT_##what, .span = where, __VA_ARGS__)
#define DECLARE(what, word, ...)                                                                   \
    NEW(parser->arena, Declaration, .kind = DECLARE_##what, .keyword = word, __VA_ARGS__)
#define BINARY(where, a, operator, at, b)                                                          \
    TERM(BINARY, where, .left = a, .op = operator, .focus = at, .right = b)
#define UNARY(where, operator, at, a) TERM(UNARY, where, .op = operator, .focus = at, .left = a)
#define ADD(list, ...) PUSH(parser->arena, list, __VA_ARGS__)

// Each list in braces has a rule for `error`, so the innermost one goes on with its next item.
#define RECOVER(dropped, is_declaration)                                                           \
    do {                                                                                           \
        if (!resume_after_error(parser, dropped, is_declaration)) YYABORT;                         \
        yyclearin;                                                                                 \
        yyerrok;                                                                                   \
    } while (0)

static void yyerror(const Span *span, Parser *parser, const char *reason);
static Term *name_term(Parser *parser, Name name);
static Setting as_argument(Term *term);
static void add_members(Parser *parser, Declaration *definition, Name kind, WrittenType type,
                        MemberList members);
}

/* Messages and recovery take ranges of these, so their order matters. */
%token GOAL_FILE GOAL_VALUE
%token <Name> NAME TYPE_WORD
%token <Term *> LITERAL
%token STRING

/* Reserved words */
%token <Name> CONST FOR IF
%token ELSE WHILE DO SWITCH CASE DEFAULT BREAK CONTINUE FOR_EACH_SYNAPSE

/* Words that are names wherever a name can stand */
%token <Name> MODEL IMPORT DEFINITION POPULATION CURRENT_SOURCE SYNAPSES CUSTOM_UPDATE
%token <Name> CONNECTIVITY_UPDATE RECORD RUN OF IN

%token LPAREN RPAREN LBRACKET RBRACKET LBRACE RBRACE
%token COMMA SEMICOLON COLON QUESTION DOT ARROW DOLLAR EQUALS
%token <Operator> COMPOUND_ASSIGN INCREMENT PREFIX

%left <Operator> OR
%left <Operator> AND
%left <Operator> BIT_OR
%left <Operator> BIT_XOR
%left <Operator> BIT_AND
%left <Operator> EQUALITY
%left <Operator> RELATION
%left <Operator> SHIFT
%left <Operator> SIGN
%left <Operator> PRODUCT STAR

/* No rule takes these: C's other keywords, and what the lexer has refused. */
%token UNSUPPORTED FAULTY
%token LAST

%type <Name> name optional_mode
%type <Declaration *> declaration bare_declaration configurable selection definition_body
%type <Declarations> declarations declaration_block
%type <Settings> settings settings_or_end arguments argument_list
%type <Setting> setting
%type <MemberList> members
%type <MemberSyntax> member
%type <Specifiers> specifiers
%type <WrittenType> type
%type <Statement *> block block_item statement for_start local locals
%type <Statements> block_items
%type <Term *> path optional_target setting_value optional_default optional_expression
%type <Term *> expression assignment conditional binary unary postfix primary string
%type <Terms> items item_list
%type <Declarator> declarator
%type <Text> string_pieces

%%

goal
    : GOAL_FILE file
    | GOAL_VALUE setting_value YYEOF  { if (check_term_depth(parser, $2)) parser->value = $2; }
    ;

name
    : NAME | MODEL | IMPORT | DEFINITION | POPULATION | CURRENT_SOURCE | SYNAPSES | CUSTOM_UPDATE
    | CONNECTIVITY_UPDATE | RECORD | RUN | OF | IN
    ;

/* Declarations */

file
    : %empty
    | file declaration  { if (check_declaration_depth(parser, $2)) ADD(parser->declarations, $2); }
    | file SEMICOLON
    | file error        { RECOVER(@2, true); }
    ;

declaration_block
    : LBRACE declarations RBRACE  { $$ = $2; }
    ;

declarations
    : %empty                    { $$ = (Declarations){0}; }
    | declarations declaration  { $$ = $1; ADD($$, $2); }
    | declarations SEMICOLON
    | declarations error        { $$ = $1; RECOVER(@2, true); }
    ;

declaration
    : bare_declaration              { $$ = $1; $$->span = @$; }
    | configurable settings_or_end  { $$ = $1; $$->span = @$; $$->settings = $2; }
    | selection
    ;

bare_declaration
    : IMPORT string SEMICOLON                  { $$ = DECLARE(IMPORT, $1, .value = $2); }
    | CONST path EQUALS conditional SEMICOLON  { $$ = DECLARE(CONST, $1, .name = $2, .value = $4); }
    | RUN block                                { $$ = DECLARE(RUN, $1, .start = $2); }
    | FOR LPAREN for_start optional_expression SEMICOLON optional_expression RPAREN
      declaration_block
        { $$ = DECLARE(FOR, $1, .start = $3, .value = $4, .advance = $6, .body = $8); }
    | DEFINITION name LBRACE definition_body RBRACE
        { $$ = $4; $$->keyword = $1; $$->name = name_term(parser, $2); }
    ;

selection
    : IF LPAREN expression RPAREN declaration_block
        { $$ = DECLARE(IF, $1, .span = @$, .value = $3, .body = $5); }
    | IF LPAREN expression RPAREN declaration_block ELSE declaration_block
        { $$ = DECLARE(IF, $1, .span = @$, .value = $3, .body = $5, .otherwise = $7); }
    | IF LPAREN expression RPAREN declaration_block ELSE selection
        { $$ = DECLARE(IF, $1, .span = @$, .value = $3, .body = $5); ADD($$->otherwise, $7); }
    ;

configurable
    : MODEL name  { $$ = DECLARE(MODEL, $1, .name = name_term(parser, $2)); }
    | POPULATION path COLON conditional OF postfix
        { $$ = DECLARE(POPULATION, $1, .name = $2, .size = $4, .value = $6); }
    | CURRENT_SOURCE path COLON postfix ARROW path
        { $$ = DECLARE(CURRENT_SOURCE, $1, .name = $2, .value = $4, .target = $6); }
    | SYNAPSES path COLON path ARROW path
        { $$ = DECLARE(SYNAPSES, $1, .name = $2, .source = $4, .target = $6); }
    | CUSTOM_UPDATE path COLON postfix optional_target IN name
        { $$ = DECLARE(CUSTOM_UPDATE, $1, .name = $2, .value = $4, .target = $5,
                       .update_group = $7); }
    | CONNECTIVITY_UPDATE path COLON postfix ARROW path IN name
        { $$ = DECLARE(CONNECTIVITY_UPDATE, $1, .name = $2, .value = $4, .target = $6,
                       .update_group = $8); }
    | RECORD postfix DOT name
        { $$ = DECLARE(RECORD, $1, .value = TERM(MEMBER, span_join(@2, @4), .left = $2,
                                                 .focus = @4, .text = $4.text)); }
    ;

path
    : name  { $$ = name_term(parser, $1); }
    | path LBRACKET expression RBRACKET
        { $$ = TERM(INDEX, @$, .focus = @$, .left = $1, .right = $3); }
    ;

optional_target
    : %empty      { $$ = NULL; }
    | ARROW path  { $$ = $2; }
    ;

settings_or_end
    : SEMICOLON               { $$ = (Settings){0}; }
    | LBRACE settings RBRACE  { $$ = $2; }
    ;

settings
    : %empty            { $$ = (Settings){0}; }
    | settings setting  { $$ = $1; ADD($$, $2); }
    | settings SEMICOLON
    | settings error    { $$ = $1; RECOVER(@2, false); }
    ;

setting
    : name EQUALS setting_value SEMICOLON  { $$ = (Setting){$1, $3}; }
    ;

setting_value
    : conditional
    | TYPE_WORD  { $$ = name_term(parser, $1); }
    ;

/* Model definitions */

definition_body
    : %empty                      { $$ = DECLARE(DEFINITION, {0}); }
    | definition_body setting     { $$ = $1; ADD($$->settings, $2); }
    | definition_body name block  { $$ = $1; ADD($$->code, (CodeSyntax){$2, $3}); }
    | definition_body name type members SEMICOLON  { $$ = $1; add_members(parser, $$, $2, $3, $4); }
    | definition_body SEMICOLON
    | definition_body error       { $$ = $1; RECOVER(@2, false); }
    ;

members
    : member                { $$ = (MemberList){0}; ADD($$, $1); }
    | members COMMA member  { $$ = $1; ADD($$, $3); }
    ;

member
    : name optional_mode optional_default
        { $$ = (MemberSyntax){.name = $1, .mode = $2, .value = $3}; }
    ;

optional_mode
    : %empty      { $$ = (Name){0}; }
    | COLON name  { $$ = $2; }
    ;

optional_default
    : %empty              { $$ = NULL; }
    | EQUALS conditional  { $$ = $2; }
    ;

type
    : specifiers  { $$ = specified_type(parser, $1, @1); }
    ;

specifiers
    : TYPE_WORD             { $$ = add_specifier((Specifiers){0}, $1.text); }
    | CONST TYPE_WORD       { $$ = add_specifier((Specifiers){.is_const = true}, $2.text); }
    | specifiers TYPE_WORD  { $$ = add_specifier($1, $2.text); }
    | specifiers CONST      { $$ = $1; $$.is_const = true; }
    ;

/* Statements */

block
    : LBRACE block_items RBRACE  { $$ = STATEMENT(BLOCK, @$, .statements = $2); }
    ;

block_items
    : %empty                  { $$ = (Statements){0}; }
    | block_items block_item  { $$ = $1; ADD($$, $2); }
    | block_items error       { $$ = $1; RECOVER(@2, false); }
    ;

block_item
    : statement
    | local
    | CASE conditional COLON  { $$ = STATEMENT(CASE, @$, .value = $2); }
    | DEFAULT COLON           { $$ = STATEMENT(CASE, @$); }
    ;

local
    : locals SEMICOLON  { $$ = $1; $$->span = @$; }
    ;

locals
    : specifiers declarator
        {
            $$ = STATEMENT(DECLARATION, @$, .is_const = $1.is_const,
                           .type = specified_type(parser, $1, @1));
            ADD($$->declarators, $2);
        }
    | locals COMMA declarator  { $$ = $1; ADD($$->declarators, $3); }
    ;

declarator
    : name                         { $$ = (Declarator){$1, NULL, false}; }
    | name EQUALS assignment       { $$ = (Declarator){$1, $3, false}; }
    | STAR name                    { $$ = (Declarator){$2, NULL, true}; }
    | STAR name EQUALS assignment  { $$ = (Declarator){$2, $4, true}; }
    ;

statement
    : block
    | SEMICOLON               { $$ = STATEMENT(BLOCK, @$); }
    | expression SEMICOLON    { $$ = STATEMENT(EXPRESSION, @$, .value = $1); }
    | BREAK SEMICOLON         { $$ = STATEMENT(BREAK, @$); }
    | CONTINUE SEMICOLON      { $$ = STATEMENT(CONTINUE, @$); }
    | FOR_EACH_SYNAPSE statement  { $$ = STATEMENT(FOR_EACH_SYNAPSE, @$, .body = $2); }
    | IF LPAREN expression RPAREN statement
        { $$ = STATEMENT(IF, @$, .value = $3, .body = $5); }
    | IF LPAREN expression RPAREN statement ELSE statement
        { $$ = STATEMENT(IF, @$, .value = $3, .body = $5, .otherwise = $7); }
    | SWITCH LPAREN expression RPAREN statement
        { $$ = STATEMENT(SWITCH, @$, .value = $3, .body = $5); }
    | WHILE LPAREN expression RPAREN statement
        { $$ = STATEMENT(FOR, @$, .value = $3, .body = $5); }
    | DO statement WHILE LPAREN expression RPAREN SEMICOLON
        { $$ = STATEMENT(DO, @$, .body = $2, .value = $5); }
    | FOR LPAREN for_start optional_expression SEMICOLON optional_expression RPAREN statement
        { $$ = STATEMENT(FOR, @$, .start = $3, .value = $4, .advance = $6, .body = $8); }
    ;

for_start
    : SEMICOLON             { $$ = NULL; }
    | expression SEMICOLON  { $$ = STATEMENT(EXPRESSION, @$, .value = $1); }
    | local
    ;

/* Expressions */

optional_expression
    : %empty  { $$ = NULL; }
    | expression
    ;

expression
    : assignment
    | expression COMMA assignment  { $$ = BINARY(@$, $1, OP_COMMA, @2, $3); }
    ;

assignment
    : conditional
    | conditional EQUALS assignment
        { $$ = TERM(ASSIGN, @$, .focus = @2, .left = $1, .right = $3); }
    | conditional COMPOUND_ASSIGN assignment
        { $$ = TERM(ASSIGN, @$, .focus = @2, .left = $1, .op = $2, .right = $3); }
    ;

conditional
    : binary
    | binary QUESTION expression COLON conditional
        { $$ = TERM(CONDITIONAL, @$, .focus = @2, .condition = $1, .left = $3, .right = $5); }
    ;

binary
    : unary
    | binary OR binary        { $$ = BINARY(@$, $1, $2, @2, $3); }
    | binary AND binary       { $$ = BINARY(@$, $1, $2, @2, $3); }
    | binary BIT_OR binary    { $$ = BINARY(@$, $1, $2, @2, $3); }
    | binary BIT_XOR binary   { $$ = BINARY(@$, $1, $2, @2, $3); }
    | binary BIT_AND binary   { $$ = BINARY(@$, $1, $2, @2, $3); }
    | binary EQUALITY binary  { $$ = BINARY(@$, $1, $2, @2, $3); }
    | binary RELATION binary  { $$ = BINARY(@$, $1, $2, @2, $3); }
    | binary SHIFT binary     { $$ = BINARY(@$, $1, $2, @2, $3); }
    | binary SIGN binary      { $$ = BINARY(@$, $1, $2, @2, $3); }
    | binary PRODUCT binary   { $$ = BINARY(@$, $1, $2, @2, $3); }
    | binary STAR binary      { $$ = BINARY(@$, $1, $2, @2, $3); }
    ;

unary
    : postfix
    | PREFIX unary  { $$ = UNARY(@$, $1, @1, $2); }
    | SIGN unary    { $$ = UNARY(@$, $1 == OP_ADD ? OP_PLUS : OP_NEGATE, @1, $2); }
    | STAR unary
        {
            Term *zero = TERM(INTEGER, @1, .focus = @1, .type = WRITTEN_INT32);
            $$ = TERM(INDEX, @$, .focus = @1, .left = $2, .op = $1, .right = zero);
        }
    | INCREMENT unary
        {
            Term *one = TERM(INTEGER, @1, .focus = @1, .type = WRITTEN_INT32, .integer = 1);
            $$ = TERM(ASSIGN, @$, .focus = @1, .left = $2, .op = $1, .right = one);
        }
    | LPAREN type RPAREN unary  { $$ = TERM(CAST, @$, .focus = @$, .type = $2, .left = $4); }
    ;

postfix
    : primary
    | postfix INCREMENT  { $$ = TERM(POSTFIX, @$, .focus = @2, .left = $1, .op = $2); }
    | postfix DOT name   { $$ = TERM(MEMBER, @$, .focus = @3, .left = $1, .text = $3.text); }
    | postfix LBRACKET expression RBRACKET
        { $$ = TERM(INDEX, @$, .focus = @$, .left = $1, .right = $3); }
    ;

primary
    : LITERAL
    | string
    | name                      { $$ = name_term(parser, $1); }
    | LPAREN expression RPAREN  { $$ = $2; $$->span = @$; }
    | LBRACKET items RBRACKET   { $$ = TERM(LIST, @$, .focus = @$, .items = $2); }
    | name LPAREN arguments RPAREN
        { $$ = TERM(CALL, @$, .focus = @1, .text = $1.text, .arguments = $3); }
    | DOLLAR LPAREN name RPAREN
        { $$ = TERM(NAME, @$, .focus = @$, .text = $3.text, .dollar = true); }
    | DOLLAR LPAREN name COMMA arguments RPAREN
        { $$ = TERM(CALL, @$, .focus = @3, .text = $3.text, .arguments = $5, .dollar = true); }
    ;

string
    : string_pieces  { $$ = TERM(STRING, @$, .focus = @$, .text = text_string(&$1)); }
    ;

string_pieces
    : STRING  { $$ = (Text){.arena = parser->arena}; append_string_literal(parser, &$$, @1); }
    | string_pieces STRING  { $$ = $1; append_string_literal(parser, &$$, @2); }
    ;

items
    : %empty  { $$ = (Terms){0}; }
    | item_list
    | item_list COMMA
    ;

item_list
    : conditional                  { $$ = (Terms){0}; ADD($$, $1); }
    | item_list COMMA conditional  { $$ = $1; ADD($$, $3); }
    ;

arguments
    : %empty  { $$ = (Settings){0}; }
    | argument_list
    | argument_list COMMA
    ;

argument_list
    : assignment                      { $$ = (Settings){0}; ADD($$, as_argument($1)); }
    | argument_list COMMA assignment  { $$ = $1; ADD($$, as_argument($3)); }
    ;

%%

static Term *name_term(Parser *parser, Name name) {
    return TERM(NAME, name.span, .focus = name.span, .text = name.text);
}

// `f(x = 1)` binds x, whereas `f((x = 1))` assigns to it.
static Setting as_argument(Term *term) {
    const Term *name = term->left;
    bool binds = term->kind == TERM_ASSIGN && term->op == OP_NONE && name->kind == TERM_NAME &&
                 !name->dollar && name->focus.begin == term->span.begin;
    return binds ? (Setting){{name->text, name->span}, term->right} : (Setting){.value = term};
}

static void add_members(Parser *parser, Declaration *definition, Name kind, WrittenType type,
                        MemberList members) {
    EACH (member, members) {
        member->kind = kind;
        member->type = type;
        ADD(definition->members, *member);
    }
}

// With api.token.raw, a token and its symbol have one number.
static int yyreport_syntax_error(const yypcontext_t *context, Parser *parser) {
    yysymbol_kind_t symbols[YYNTOKENS];
    int count = yypcontext_expected_tokens(context, symbols, YYNTOKENS);
    TokenSet expected = {0};
    for (int i = 0; i < count; i++)
        expected.has[symbols[i]] = true;
    handle_syntax_error(parser, &expected);
    return 0;
}

// Syntax errors go the other way, so this hears only of a full stack.
static void yyerror(const Span *span, Parser *parser, const char *reason) {
    (void)reason;
    report_too_deep(parser, *span);
    parser->next = parser->lexemes.count;
}
