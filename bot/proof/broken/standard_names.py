"""Names that a language or its standard library has too, by family.

A project may define one and later drop it, and its uses then still work.
"""

_NAMES = {
    "javascript": """AbortController Blob Buffer Error File FormData Headers Map Promise Request
        Response Set TextDecoder TextEncoder URL URLSearchParams WebSocket addEventListener
        appendChild atob btoa className console crypto document endsWith event fetch findIndex
        flatMap forEach getAttribute getItem hasOwnProperty history indexOf innerHTML isArray
        location name navigator performance preventDefault process querySelector setAttribute
        setItem setTimeout startsWith statusCode structuredClone textContent toJSON toLowerCase
        toString toUpperCase valueOf window""",
    "go": "ContentLength IsZero ServeHTTP StatusCode WriteHeader WriteString any clear max min",
    "rust": """as_bytes as_mut as_ref as_slice as_str contains_key ends_with from_str into_iter
        is_empty is_err is_none is_ok is_some iter_mut starts_with to_owned to_string to_vec
        unwrap_or with_capacity TryFrom TryInto""",
    "java": """addAll compareTo containsKey endsWith forEach getBytes getCause getClass getKey
        getMessage getName getValue hasNext hashCode indexOf isBlank isEmpty isPresent keySet
        startsWith toArray toList toString valueOf""",
    "c": """asprintf c_str emplace_back getline make_unique memmem push_back reallocarray snprintf
        strcasecmp strdup strlcat strlcpy strndup strnlen strsep strtok_r vasprintf""",
    "c#": """AddRange ContainsKey EndsWith FirstOrDefault GetEnumerator GetHashCode GetType IndexOf
        IsEmpty IsNullOrEmpty StartsWith ToArray ToList ToString TryGetValue TryParse""",
    "ruby": """each_pair each_with_index each_with_object filter_map flat_map group_by sort_by to_a
        to_h to_i to_json to_s to_sym transform_keys transform_values""",
}
_BY_FAMILY = {family: frozenset(names.split()) for family, names in _NAMES.items()}


def is_standard(family: str, name: str) -> bool:
    return name in _BY_FAMILY.get(family, ())
