"""The languages that tree-sitter parses, each as a query whose captures say what a node is.

`@use`         A name on its own, unless another capture says what else it is.
`@member`      A name taken from something else.
`@token`       A word in a macro's arguments. What stands beside it says which of the two it is.
`@skip`        Neither, and no part of a signature.
`@bind`        A name that the rest of the file can use.
`@export`      A name that other files can use.
`@define`      Both, but within a `@private` node it is only bound.
`@shared`      Exported and also a use, like `total` in `export { total }`.
`@word`        The name is the part of this node that `Grammar.word` matches.
`@once`        It may stand once in its scope. `@once.type` clashes only with `@once.type`.
`@sign`        Tells two such names apart, as parameter types or `static` do.
`@repeatable`  A name that is defined again on purpose, as after `#undef`.
`@module`      The path of an imported file.
`@optional`    Code that expects an import to fail.
`@scope`       A scope, besides the nodes in `Grammar.scopes`.

A node takes three captures at most. tree-sitter ignores a fourth.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Grammar:
    suffixes: tuple[str, ...]
    package: str
    query: str
    # The nodes in which a name may stand once. So each branch of a condition is one.
    scopes: str
    # The package's function that gives the language.
    entry: str = "language"
    # Nodes around a name, like the `*` and `[3]` of `*rows[3]`.
    wrappers: str = ""
    # Nodes that belong to the definition after them.
    prefixes: str = ""
    # Keywords that the parser takes for a name when they are out of place.
    keywords: str = ""
    # The name that defines nothing.
    blank: str = ""
    word: str = r"(.+)"
    # Valid text that the parser doesn't know, and text of the same length that it does.
    stand_ins: tuple[tuple[bytes, bytes], ...] = ()
    # The files of a folder share their outermost scope.
    has_packages: bool = False
    has_preprocessor: bool = False
    has_macros: bool = False


_ECMASCRIPT = """
[(identifier) (shorthand_property_identifier)] @use
(member_expression property: (_) @member)
(pair_pattern key: (property_identifier) @member)
(shorthand_property_identifier_pattern) @bind @member

(import_statement source: (string (string_fragment) @module))
(export_statement source: (string (string_fragment) @module))
(call_expression function: [(import) (identifier)] @_loader
  arguments: (arguments . (string . (string_fragment) @module .))
  (#any-of? @_loader "import" "require"))
(try_statement body: (_) @optional handler: (_))
(import_specifier name: (identifier) @member)
(import_specifier name: (identifier) @bind @once !alias)
(import_specifier alias: (identifier) @bind @once)
(import_clause (identifier) @bind @once)
(namespace_import (identifier) @bind @once)
(export_specifier name: (identifier) @once.export !alias)
(export_specifier alias: (identifier) @export @once.export)
(export_statement (export_clause (export_specifier name: (identifier) @member)) source: (_))
(export_statement (export_clause (export_specifier name: (identifier) @export !alias)) source: (_))
(export_statement (export_clause (export_specifier name: (identifier) @shared !alias)) !source)
(export_statement "default" @once.export value: (_))
(export_statement "default" @once.export declaration: [(class_declaration) (function_declaration)])
(export_statement declaration: (_ name: (_) @export))
(export_statement declaration: (_ (variable_declarator name: [
  (identifier) @export (array_pattern (identifier) @export)])))
(assignment_expression
  left: (member_expression property: (_) @export) (#not-eq? @export "exports"))
(assignment_expression
  left: (member_expression) @_target
  right: (object [
    (shorthand_property_identifier) @shared (pair key: (property_identifier) @export)])
  (#eq? @_target "module.exports"))
(program (expression_statement (assignment_expression
  left: (member_expression) @once.assigned right: [(function_expression) (arrow_function)])))

(function_declaration name: (_) @bind @once)
(generator_function_declaration name: (_) @bind @once)
(class_declaration name: (_) @bind @once)
(function_expression name: (_) @bind)
(generator_function name: (_) @bind)
(class name: (_) @bind)
(variable_declarator name: (identifier) @bind)
(lexical_declaration (variable_declarator name: [
  (identifier) @once
  (object_pattern (shorthand_property_identifier_pattern) @once)
  (array_pattern (identifier) @once)]))
; Old code repeats `var` freely within a function.
(program (variable_declaration (variable_declarator name: (identifier) @once)))
(arrow_function parameter: (identifier) @bind)
(catch_clause parameter: (identifier) @bind)
(for_in_statement left: (identifier) @bind)
(array_pattern (identifier) @bind)
(rest_pattern (identifier) @bind)
(assignment_pattern left: (identifier) @bind)
(pair_pattern value: (identifier) @bind)

(method_definition
  name: [(property_identifier) (private_property_identifier)] @export @once.key)
(method_definition ["static" "get" "set"] @sign)
(pair key: [(property_identifier) (number)] @once.key)
(pair key: (string . (string_fragment) @once.key .))
(shorthand_property_identifier) @once.key
(switch_case value: [(string) (number) (identifier) (member_expression)] @once.case)
"""
_ECMASCRIPT_SCOPES = """program statement_block class_body object switch_body for_statement
    jsx_opening_element jsx_self_closing_element"""

_JSX = """
(jsx_attribute . (property_identifier) @once.key)
; In lower case, a tag is HTML's own.
(jsx_opening_element name: (identifier) @skip (#match? @skip "^[a-z]"))
(jsx_self_closing_element name: (identifier) @skip (#match? @skip "^[a-z]"))
(jsx_closing_element name: (identifier) @skip)
"""

JAVASCRIPT = Grammar(
    suffixes=(".js", ".jsx", ".mjs", ".cjs"),
    package="tree_sitter_javascript",
    query=_ECMASCRIPT
    + _JSX
    + """
    (formal_parameters (identifier) @bind)
    (field_definition property: (_) @export @once.field)
    (field_definition "static" @sign)
    (method_definition "static get" @sign)
    """,
    scopes=_ECMASCRIPT_SCOPES,
)

# Interfaces, enums and namespaces of one name merge, so only their members can be doubled.
_TYPES = """
(type_identifier) @use
(nested_type_identifier name: (_) @member)
(nested_identifier property: (_) @member)
(required_parameter pattern: (identifier) @bind)
(optional_parameter pattern: (identifier) @bind)
(required_parameter name: (identifier) @skip)
(optional_parameter name: (identifier) @skip)
(index_signature name: (identifier) @bind)
(mapped_type_clause name: (_) @bind)
(infer_type . (type_identifier) @bind)
(type_parameter name: (_) @bind)
(import_require_clause (identifier) @bind @once (string (string_fragment) @module))
(import_alias . (identifier) @bind)
(interface_declaration name: (_) @bind)
(enum_declaration name: (_) @bind)
(internal_module name: (identifier) @bind)
(module name: (identifier) @bind)
(abstract_class_declaration name: (_) @bind @once)
(type_alias_declaration name: (_) @bind @once.type)
(ambient_declaration (_ name: [(identifier) (type_identifier)] @export))
(ambient_declaration (_ (variable_declarator name: (identifier) @export)))

(enum_body name: (property_identifier) @define @once.key)
(enum_assignment name: (property_identifier) @define @once.key)
(public_field_definition name: (_) @export @once.field)
(public_field_definition "static" @sign)
(property_signature name: (_) @export @once.field)
(required_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @export)
(function_signature name: (_) @bind @once.overload) @sign
(method_signature name: (_) @export @once.overload) @sign
(abstract_method_signature name: (_) @export @once.overload) @sign
"""
_TYPES_SCOPES = f"{_ECMASCRIPT_SCOPES} interface_body object_type enum_body"

TYPESCRIPT = Grammar(
    suffixes=(".ts", ".mts", ".cts"),
    package="tree_sitter_typescript",
    entry="language_typescript",
    query=_ECMASCRIPT + _TYPES,
    scopes=_TYPES_SCOPES,
    keywords="else",
)

TSX = Grammar(
    suffixes=(".tsx",),
    package="tree_sitter_typescript",
    entry="language_tsx",
    query=_ECMASCRIPT + _TYPES + _JSX,
    scopes=_TYPES_SCOPES,
    keywords="else",
)

_GO_CONSTANT = """[(identifier) (selector_expression) (int_literal) (rune_literal)
    (interpreted_string_literal) (raw_string_literal)]"""

GO = Grammar(
    suffixes=(".go",),
    package="tree_sitter_go",
    query=f"""
    [(identifier) (type_identifier)] @use
    (qualified_type package: (_) @use name: (_) @member)
    (selector_expression field: (_) @member)
    (block) @private

    (import_spec) @once.import
    (import_spec name: (package_identifier) @bind)
    (import_spec !name path: (_) @bind @word)
    (function_declaration name: (_) @define @once (#not-eq? @once "init"))
    (method_declaration name: (_) @export @once.method)
    (method_declaration receiver: (parameter_list (parameter_declaration type: [
      (type_identifier) @sign
      (generic_type type: (_) @sign)
      (pointer_type [(type_identifier) @sign (generic_type type: (_) @sign)])])))
    (type_spec name: (_) @define @once)
    (type_alias name: (_) @define @once)
    (const_spec (identifier) @define @once)
    (var_spec (identifier) @define @once)
    (field_declaration (field_identifier) @export @once)
    (field_declaration !name type: [
      (type_identifier) @shared @once (qualified_type name: (_) @once)])
    (method_elem name: (_) @export @once)

    (parameter_declaration (identifier) @bind)
    (variadic_parameter_declaration (identifier) @bind)
    (type_parameter_declaration (identifier) @bind)
    (short_var_declaration left: (expression_list (identifier) @bind))
    ; `b, err :=` may follow `a, err :=`.
    (short_var_declaration left: (expression_list . (identifier) @once .))
    (range_clause left: (expression_list (identifier) @bind))
    (receive_statement left: (expression_list (identifier) @bind))
    (type_switch_statement alias: (expression_list (identifier) @bind))

    (keyed_element . (literal_element {_GO_CONSTANT} @once.key))
    (keyed_element . (literal_element (identifier) @member))
    (expression_switch_statement
      (expression_case value: (expression_list {_GO_CONSTANT} @once.case)))
    (type_case type: (_) @once.case)
    """,
    scopes="""source_file block statement_list field_declaration_list interface_type literal_value
        if_statement for_statement expression_switch_statement type_switch_statement""",
    keywords="else",
    blank="_",
    has_packages=True,
    word=r'(\w+)(?:[./]v\d+)?["`]$',
)

RUST = Grammar(
    suffixes=(".rs",),
    package="tree_sitter_rust",
    query="""
    [(identifier) (type_identifier)] @use
    (token_tree (identifier) @token)
    (scoped_identifier name: (identifier) @member)
    (scoped_type_identifier name: (_) @member)
    (field_expression field: (field_identifier) @member)
    (field_pattern name: (_) @member)
    (type_binding name: (_) @member)
    (lifetime (identifier) @skip)
    (label (identifier) @skip)
    (attribute (identifier) @skip)
    (block) @private
    (impl_item trait: (_) body: (_) @private) ; Its names are the trait's, which may be a library's.
    ((attribute_item (attribute (identifier) @_name)) @sign (#eq? @_name "cfg"))

    ; A trait and its derive macro share a name, and come from two paths.
    (use_declaration argument: [
      (identifier) @bind
      (scoped_identifier path: (_) @sign name: (identifier) @bind @once.import)])
    (scoped_use_list path: (_) @sign)
    (use_list [
      (identifier) @bind @member @once.import
      (scoped_identifier name: (identifier) @bind)])
    (scoped_use_list
      path: [(identifier) @bind (scoped_identifier name: (_) @bind)] list: (use_list (self)))
    (use_list (scoped_use_list list: (_) @scope))
    (use_as_clause path: (identifier) @member)
    (use_as_clause alias: (_) @define @once.import)
    (use_declaration (visibility_modifier) argument: [
      (scoped_identifier name: (identifier) @export)
      (scoped_use_list list: (use_list (identifier) @export))])
    (extern_crate_declaration (identifier) @bind)

    (function_item name: (identifier) @define @once)
    (function_signature_item name: (identifier) @define @once)
    (const_item name: (_) @define @once)
    (static_item name: (_) @define @once)
    (struct_item name: (_) @define @once.type)
    (enum_item name: (_) @define @once.type)
    (union_item name: (_) @define @once.type)
    (trait_item name: (_) @define @once.type)
    (type_item name: (_) @define @once.type)
    (associated_type name: (_) @define @once.type)
    (mod_item name: (_) @define @once.type)
    (macro_definition name: (_) @define)
    (enum_variant name: (_) @define @once)
    (field_declaration name: (_) @export @once)
    (impl_item trait: (_) @once.impl type: (_) @sign)
    (impl_item [(type_parameters) (where_clause)] @sign)

    (let_declaration pattern: (identifier) @bind)
    (let_condition pattern: (identifier) @bind)
    (for_expression pattern: (identifier) @bind)
    (parameter pattern: (identifier) @bind)
    (closure_parameters (identifier) @bind)
    (type_parameter name: (_) @bind)
    (const_parameter name: (_) @bind)
    (field_pattern [(shorthand_field_identifier) (identifier)] @bind)
    ; In a pattern, a name in upper case is a constant or a variant.
    ([(tuple_pattern (identifier) @bind)
      (tuple_struct_pattern "(" (identifier) @bind)
      (slice_pattern (identifier) @bind)
      (ref_pattern (identifier) @bind)
      (mut_pattern (identifier) @bind)
      (reference_pattern (identifier) @bind)
      (captured_pattern (identifier) @bind)
      (match_pattern . (identifier) @bind)] (#match? @bind "^[a-z_]"))

    (field_initializer field: (_) @member @once.key)
    (shorthand_field_initializer (identifier) @once.key)
    (match_arm pattern: (match_pattern !condition) @once.case)
    """,
    scopes="""source_file declaration_list block field_declaration_list enum_variant_list
        field_initializer_list match_block""",
    prefixes="attribute_item line_comment block_comment",
    stand_ins=((b"try!", b"Try!"),),
    blank="_",
)

JAVA = Grammar(
    suffixes=(".java",),
    package="tree_sitter_java",
    query="""
    [(identifier) (type_identifier)] @use
    (field_access field: (identifier) @member)
    (method_invocation object: (_) name: (_) @member)
    (method_reference "::" (identifier) @member)
    (scoped_type_identifier "." (type_identifier) @member)
    (scoped_identifier (identifier) @skip)
    (labeled_statement (identifier) @skip)
    (break_statement (identifier) @skip)
    (continue_statement (identifier) @skip)
    (package_declaration (identifier) @skip)
    [(block) (constructor_body)] @private
    (class_body (_ (modifiers "private")) @private)
    ; An override's name is its supertype's, which may be a library's.
    ((method_declaration (modifiers (marker_annotation name: (_) @_name))) @private
      (#eq? @_name "Override"))

    (import_declaration (scoped_identifier name: (_) @bind @member) .)
    (class_declaration name: (_) @define @once.type)
    (interface_declaration name: (_) @define @once.type)
    (enum_declaration name: (_) @define @once.type)
    (record_declaration name: (_) @define @once.type)
    (annotation_type_declaration name: (_) @define @once.type)
    (annotation_type_element_declaration name: (_) @define @once.method)
    (method_declaration name: (_) @define @once.method parameters: (_) @sign)
    (constructor_declaration name: (_) @skip @once.constructor parameters: (_) @sign)
    (method_declaration type_parameters: (_) @sign)
    (constructor_declaration type_parameters: (_) @sign)
    (formal_parameter (modifiers) @skip)
    (enum_constant name: (_) @define @once)
    (variable_declarator name: (identifier) @bind)
    (field_declaration declarator: (variable_declarator name: (_) @define @once))
    (constant_declaration declarator: (variable_declarator name: (_) @define @once))
    (local_variable_declaration declarator: (variable_declarator name: (identifier) @once))
    (record_declaration parameters: (formal_parameters (formal_parameter name: (_) @define)))

    (formal_parameter name: (_) @bind)
    (catch_formal_parameter name: (_) @bind)
    (enhanced_for_statement name: (_) @bind)
    (resource name: (_) @bind)
    (instanceof_expression name: (_) @bind)
    (type_pattern (identifier) @bind)
    (record_pattern_component (identifier) @bind)
    (lambda_expression parameters: (identifier) @bind)
    (inferred_parameters (identifier) @bind)
    (type_parameter (type_identifier) @bind)

    (element_value_pair key: (_) @member @once.key)
    (switch_label (identifier) @member)
    (switch_label [(identifier) (field_access) (string_literal) (character_literal)
      (decimal_integer_literal) (hex_integer_literal)] @once.case)
    """,
    scopes="""program class_body interface_body enum_body annotation_type_body block
        constructor_body for_statement switch_block annotation_argument_list""",
    keywords="else",
    blank="_",
)

# A prototype, `extern int n;` and even `int n;` may be repeated outside a function.
_C_FAMILY = """
[(identifier) (type_identifier)] @use
(field_expression field: (field_identifier) @member)
(field_designator (field_identifier) @member)
(function_definition body: (_) @private)
; To ask whether a macro is defined is no use of it.
(preproc_ifdef name: (_) @skip)
(preproc_defined (identifier) @skip)
(preproc_params (identifier) @skip)

(preproc_def name: (_) @define @once.macro)
(preproc_function_def name: (_) @define @once.macro)
(preproc_call directive: (_) @_directive argument: (_) @repeatable (#eq? @_directive "#undef"))

(function_definition declarator: (_) @define)
(function_definition declarator: [(function_declarator) (pointer_declarator)] @once)
(declaration declarator: (_) @define)
(init_declarator declarator: (_) @once)
(compound_statement (declaration
  . type: (_) declarator: [(identifier) (array_declarator) (pointer_declarator
    declarator: (identifier))] @once))
(parameter_declaration declarator: (_) @bind)
(type_definition declarator: (_) @define)
(struct_specifier name: (type_identifier) @define @once.tag body: (_))
(union_specifier name: (type_identifier) @define @once.tag body: (_))
(enum_specifier name: (type_identifier) @define @once.tag body: (_))
(enumerator name: (_) @define @once)

(initializer_pair . designator: (_) @once.key . value: (_))
(case_statement value: (_) @once.case)
"""
_C_SCOPES = """translation_unit compound_statement field_declaration_list enumerator_list
    initializer_list for_statement switch_statement"""
_C_WRAPPERS = """init_declarator pointer_declarator array_declarator function_declarator
    parenthesized_declarator attributed_declarator"""

C = Grammar(
    suffixes=(".c",),
    package="tree_sitter_c",
    query=_C_FAMILY
    + """
    (field_declaration declarator: (_) @export @once)
    (translation_unit (_ (storage_class_specifier "static")) @private)
    ; `TEST(parser, empty) { ... }` is a macro, and defines some other name.
    ((function_declarator declarator: (identifier) @_name) @sign (#match? @_name "^[A-Z0-9_]+$"))
    """,
    scopes=_C_SCOPES,
    wrappers=_C_WRAPPERS,
    has_macros=True,
    has_preprocessor=True,
)

CPP = Grammar(
    # A header may be either language, and this parser reads nearly all of C.
    suffixes=(".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx"),
    package="tree_sitter_cpp",
    query=_C_FAMILY
    + """
    (namespace_identifier) @use
    (function_declarator (virtual_specifier)) @private
    (qualified_identifier name: [
      (identifier) @member (type_identifier) @member
      (template_type name: (_) @member) (template_function name: (_) @member)])
    (template_method name: (_) @member)
    (field_initializer (field_identifier) @member @once.key)

    (namespace_definition name: (namespace_identifier) @define)
    (namespace_alias_definition name: (_) @define)
    (using_declaration (qualified_identifier) @define)
    (alias_declaration name: (_) @define)
    (concept_definition name: (_) @define @once)
    (class_specifier name: (type_identifier) @define @once.tag body: (_))
    (class_specifier name: (type_identifier) @bind !body)
    (field_declaration declarator: (_) @define @once)
    (field_declaration_list (declaration declarator: (function_declarator) @once))
    (function_definition declarator: (reference_declarator) @once)
    [(function_declarator) (template_parameter_list) (requires_clause)] @sign
    (template_declaration (function_definition type: (_) @sign))
    (init_declarator declarator: (_) @sign)

    (optional_parameter_declaration declarator: (_) @bind)
    (variadic_parameter_declaration declarator: (_) @bind)
    (for_range_loop declarator: (_) @bind)
    (structured_binding_declarator (identifier) @bind)
    (lambda_capture_initializer left: (_) @bind)
    (type_parameter_declaration (type_identifier) @bind)
    (optional_type_parameter_declaration name: (_) @bind)
    (variadic_type_parameter_declaration (type_identifier) @bind)
    """,
    scopes=f"{_C_SCOPES} declaration_list field_initializer_list condition_clause for_range_loop",
    wrappers=f"{_C_WRAPPERS} reference_declarator variadic_declarator qualified_identifier",
    has_macros=True,
    has_preprocessor=True,
)

C_SHARP = Grammar(
    suffixes=(".cs",),
    package="tree_sitter_c_sharp",
    query="""
    (identifier) @use
    (member_access_expression name: [(identifier) @member (generic_name (identifier) @member)])
    (member_binding_expression name: [(identifier) @member (generic_name (identifier) @member)])
    (qualified_name name: [(identifier) @member (generic_name (identifier) @member)])
    (argument name: (_) @skip)
    (attribute_argument name: (_) @skip)
    (tuple_element name: (_) @skip)
    (anonymous_object_creation_expression (identifier) @skip @once.key . "=")
    (block) @private
    (declaration_list (_ (modifier ["private" "override"])) @private)

    (using_directive name: (_) @bind @once)
    (namespace_declaration name: (identifier) @bind)
    (class_declaration name: (_) @define @once)
    (struct_declaration name: (_) @define @once)
    (interface_declaration name: (_) @define @once)
    (record_declaration name: (_) @define @once)
    (enum_declaration name: (_) @define @once)
    (delegate_declaration name: (_) @define @once)
    (method_declaration name: (_) @define @once parameters: (_) @sign)
    (local_function_statement name: (_) @bind @once)
    (constructor_declaration name: (_) @skip @once.constructor parameters: (_) @sign)
    (constructor_declaration (modifier "static") @sign)
    (property_declaration name: (_) @define @once)
    (event_declaration name: (_) @define @once)
    (enum_member_declaration name: (_) @define @once)
    (variable_declarator name: (_) @define @once)
    (record_declaration (parameter_list (parameter name: (_) @define)))
    [(type_parameter_list) (explicit_interface_specifier) (when_clause)] @sign
    (_ (modifier "partial") name: (identifier) @repeatable)

    (parameter name: (_) @bind)
    (parameter_list name: (_) @bind)
    (implicit_parameter) @bind
    (type_parameter name: (_) @bind)
    (foreach_statement left: (identifier) @bind)
    (catch_declaration name: (_) @bind)
    (declaration_expression name: (_) @bind)
    (declaration_pattern name: (_) @bind)
    (from_clause name: (_) @bind)
    (let_clause . (identifier) @bind)

    (initializer_expression (assignment_expression left: (identifier) @member @once.key))
    (initializer_expression (assignment_expression left: (element_binding_expression
      . (argument [(string_literal) (integer_literal) (member_access_expression)]) .) @once.key))
    (switch_section (constant_pattern) @once.case)
    (switch_expression_arm . (constant_pattern) @once.case)
    """,
    scopes="""compilation_unit declaration_list enum_member_declaration_list block switch_body
        switch_expression for_statement using_statement fixed_statement initializer_expression
        anonymous_object_creation_expression""",
    blank="_",
    has_preprocessor=True,
)

# Classes and modules can be reopened, and each body is a scope of its own.
RUBY = Grammar(
    suffixes=(".rb", ".rake", ".gemspec"),
    package="tree_sitter_ruby",
    query="""
    [(identifier) (constant)] @use
    (call receiver: (_) method: (_) @member)
    (scope_resolution name: (_) @member)

    (class name: [(constant) @define (scope_resolution name: (_) @define)])
    (module name: [(constant) @define (scope_resolution name: (_) @define)])
    (method name: (_) @define @once)
    (singleton_method object: (_) @sign name: (_) @define @once)
    (setter name: (_) @define)
    (assignment left: (constant) @define @once.constant)
    (assignment left: (scope_resolution name: (_) @define))
    (operator_assignment left: (constant) @define)
    (call !receiver method: (identifier) @_macro
      arguments: (argument_list (simple_symbol) @define @word)
      (#match? @_macro "attr|^(alias_method|define_method|delegate|def_delegator|let|scope|set$)"))
    (alias name: (_) @define @word alias: (_) @repeatable @word)
    (undef (_) @repeatable @word)
    (call method: (identifier) @_macro arguments: (argument_list (simple_symbol) @repeatable @word)
      (#match? @_macro "^(alias_method|remove_method|undef_method|remove_const)"))

    (assignment left: (identifier) @bind)
    (operator_assignment left: (identifier) @bind)
    (left_assignment_list (identifier) @bind)
    (destructured_left_assignment (identifier) @bind)
    (rest_assignment (identifier) @bind)
    (for pattern: (identifier) @bind)
    (exception_variable (identifier) @bind)
    (method_parameters (identifier) @bind)
    (block_parameters (identifier) @bind)
    (lambda_parameters (identifier) @bind)
    (destructured_parameter (identifier) @bind)
    (optional_parameter name: (_) @bind)
    (keyword_parameter name: (_) @bind)
    (splat_parameter name: (_) @bind)
    (hash_splat_parameter name: (_) @bind)
    (block_parameter name: (_) @bind)

    (pair key: [(hash_key_symbol) (simple_symbol)] @once.symbol @word)
    (pair key: [(integer) (constant)] @once.key)
    (pair key: (string . (string_content) @once.key .) "=>")
    (pair key: (string . (string_content) @once.symbol .) ":")
    (argument_list (pair)) @scope
    (when pattern: (pattern
      [(simple_symbol) (string) (integer) (constant) (scope_resolution)] @once.case))
    """,
    scopes="""program body_statement block_body begin then else if_modifier unless_modifier binary
        conditional hash array element_reference case""",
    keywords="end else elsif when ensure",
    word=r"([^:]+)$",
)

GRAMMARS = (JAVASCRIPT, TYPESCRIPT, TSX, GO, RUST, JAVA, C, CPP, C_SHARP, RUBY)
