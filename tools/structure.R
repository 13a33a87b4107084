# Checks the rules of CONTRIBUTING.md on where code lives. Rscript tools/structure.R

# From the bottom up. A folder may include from its own layer and those below.
layers <- list(
  "runtime", "linalg", "matrix", c("penalty", "loss"), "solver", c("search", "model"), "tune",
  "smooth", c("study", "srm", "inference", "hedge", "validate"), "bridge"
)
most_files <- 15L

# The same for the files of R/, by the start of their names. The rest are the lowest floor.
r_floors <- c(
  "data-|famil", "fit-", "inference-", "view",
  "method-|with-|saved-|est-|study-|audit-|hedge-|srm-|validate-"
)

# The lines of some files, without comments.
read_code <- function(files, comment) {
  do.call(rbind, lapply(files, function(file) {
    text <- sub(paste0("(^|\\s)", comment, ".*"), "", readLines(file))
    data.frame(file, place = paste0(file, ":", seq_along(text)), text)
  }))
}

matching <- function(code, pattern) code[grepl(pattern, code$text, perl = TRUE), ]

folder_of <- function(file) sub("/.*", "", sub("^src/", "", file))

layer_of <- function(file) {
  rep(seq_along(layers), lengths(layers))[match(folder_of(file), unlist(layers))]
}

# The edges that are left once no more can be peeled off either end.
in_circles <- function(from, to) {
  left <- from != to
  repeat {
    inner <- left & from %in% to[left] & to %in% from[left]
    if (identical(inner, left)) {
      return(left)
    }
    left <- inner
  }
}

c_files <- list.files("src", "[.][ch]$", recursive = TRUE, full.names = TRUE)
c_files <- setdiff(c_files, "src/init.c")
c_code <- read_code(c_files, "//")
r_files <- list.files("R", full.names = TRUE)
r_code <- read_code(r_files, "#")

includes <- matching(c_code, "^#include \"")
included <- sub(".*\"(.*)\".*", "src/\\1", includes$text)
sizes <- table(dirname(grep("[.]c$", c_files, value = TRUE)))
c_text <- paste(c_code$text, collapse = "\n")
cloned <- gregexpr("\nVECTORISED\\s[^(]*?\\K\\w+(?=\\()", c_text, perl = TRUE)
cloned <- regmatches(c_text, cloned)[[1]]
defined <- sub(" <- .*", "", matching(r_code, "^[`\\w.%|\\[]+ <- ")$text)

# What each top-level assignment in R/ defines, and the names that it takes from elsewhere.
definitions <- unlist(lapply(r_files, function(file) {
  lapply(Filter(is.call, as.list(parse(file, keep.source = FALSE))), function(code) {
    if (!identical(code[[1L]], quote(`<-`))) code <- call("<-", "", code)
    uses <- codetools::findGlobals(as.function(list(code[[3L]])))
    list(file = basename(file), name = deparse(code[[2L]]), code = code[[3L]], uses = uses)
  })
}), recursive = FALSE)
field <- function(name) unlist(lapply(definitions, `[[`, name))
times <- lengths(lapply(definitions, `[[`, "uses"))
uses <- data.frame(
  user = rep(field("name"), times), from = rep(field("file"), times), name = field("uses"),
  to = field("file")[match(field("uses"), field("name"))]
)
uses <- uses[!is.na(uses$to), ]
uses$place <- sprintf("%s uses %s of %s", uses$from, uses$name, uses$to)

floor_of <- function(file) {
  c(outer(file, paste0("^(", r_floors, ")"), Vectorize(function(x, start) grepl(start, x))) %*%
    seq_along(r_floors))
}

# Whether a method uses its fit other than to make the view, to return it, or to hand it to another
# method.
bypasses_view <- function(code, fit) {
  if (!is.call(code)) {
    return(identical(code, fit))
  }
  parts <- as.list(code)[-1L]
  if (identical(code[[1L]], quote(`$`))) parts <- parts[1L]
  if (grepl("^(fit_view|invisible|missing)$|[.]scad_fit$", deparse(code[[1L]])[1L])) {
    parts <- parts[-1L]
  }
  any(vapply(parts, bypasses_view, NA, fit))
}
methods <- definitions[grep("^(?!print[.]summary).*[.]scad_fit$", field("name"), perl = TRUE)]
bypassing <- Filter(function(own) {
  bypasses_view(own$code[[3L]], as.name(names(own$code[[2L]])[1L]))
}, methods)

families <- sub("R/family-(.*)[.]R", "\\1", grep("/family-", r_files, value = TRUE))
families <- paste(families, collapse = "|")
name <- sprintf("\"(%s)\"", families)
r_asks_name <- paste(sep = "|",
  sprintf("family(\\$name)? *(==|!=|%%in%%) *(c\\()?%s", name),
  sprintf("%s *(==|!=|%%in%%) *[\\w$]*family", name),
  sprintf("identical\\([\\w$]*family(\\$name)?, *%s", name),
  "switch\\([\\w$]*family(\\$name)?,"
)
c_asks_name <- paste(sep = "|",
  sprintf("[=!]= *(family_named|&(%s)_family)|strcmp.*%s", families, name),
  "family_named\\([^)]*\\) *[=!]=|family->name\\b"
)

faults <- list(
  "A folder that is in no layer" = unique(folder_of(c_files)[is.na(layer_of(c_files))]),
  "An include that points up" = includes$place[which(layer_of(included) > layer_of(includes$file))],
  "A circle of folders" = includes$place[in_circles(folder_of(includes$file), folder_of(included))],
  "A circle of headers" = includes$place[in_circles(includes$file, included)],
  "A folder with too many C files" = names(sizes)[sizes > most_files],
  "R's objects outside the bridge" =
    matching(c_code[folder_of(c_code$file) != "bridge", ], "SEXP|<R(internals)?\\.h>")$place,
  "BLAS or LAPACK outside src/linalg" =
    matching(c_code[folder_of(c_code$file) != "linalg", ], "F77_CALL")$place,
  "A storage's fields outside src/matrix" =
    matching(c_code[folder_of(c_code$file) != "matrix", ], "column_start")$place,
  "A family's name where a trait should be asked for" = c(
    matching(r_code[!startsWith(r_code$file, "R/family"), ], r_asks_name)$place,
    matching(c_code[folder_of(c_code$file) != "loss", ], c_asks_name)$place
  ),
  "An R file that uses a higher floor" = uses$place[floor_of(uses$to) > floor_of(uses$from)],
  "A circle of R files" = unique(uses$place[in_circles(uses$from, uses$to)]),
  "A method that reaches its fit without fit_view()" = vapply(bypassing, `[[`, "", "name"),
  "An old format outside the migrations" =
    matching(r_code[!grepl("^R/saved", r_code$file), ], "format_version *[=!<>]=|migrate_")$place,
  "Two VECTORISED functions of one name, which clang cannot link" = cloned[duplicated(cloned)],
  "A name defined twice in R/" = defined[duplicated(defined)]
)
faults <- Filter(length, faults)
for (rule in names(faults)) cat(rule, ":\n", paste0("  ", faults[[rule]], "\n"), sep = "")
quit(status = length(faults) > 0L)
