# Hands a study's pieces to workers. parallel's own loops return nothing until all is done, and
# nothing at all if a worker dies, so this one speaks to the nodes itself.

# A piece that has been lost this often is probably what ends its workers.
max_losses <- 3L

check_cluster <- function(cluster) {
  if (is.character(cluster) && length(cluster) == 1L && !is.na(cluster)) {
    if (!isNamespaceLoaded("mirai") || !mirai::daemons_set(cluster)) {
      stop_scadrisk("argument", "`cluster` names no daemons: start them with mirai::daemons().")
    }
  } else if (!is.null(cluster) && (!inherits(cluster, "cluster") || length(cluster) == 0L)) {
    stop_scadrisk("argument", "`cluster` must be a cluster, as from parallel::makeCluster().")
  }
  cluster
}

# Daemons may join later.
count_workers <- function(cluster) {
  if (is.character(cluster)) max(count_daemons(cluster), 8L) else length(cluster)
}

# Calls finish(k, piece) for the job(k) of every k up to `count`, in the order in which they end.
work_through <- function(cluster, plans, count, job, finish) {
  if (is.null(cluster)) {
    for (k in seq_len(count)) {
      own <- job(k)
      finish(k, run_task(own$task, plans[[own$size]]))
    }
  } else if (count > 0L) {
    share_out(open_crew(cluster), plans, count, job, finish)
  }
}

share_out <- function(crew, plans, count, job, finish) {
  packed <- lapply(plans, function(plan) serialize(self_contained(plan), NULL))
  uses_r <- any(rapply(plans, is.function, "function", FALSE))
  setting <- list(version = own_version(), packages = if (uses_r) rev(.packages()))
  send <- function(k) {
    own <- job(k)
    crew$send(k, list(setting, packed[[own$size]], own$task))
  }
  # Unless the user interrupts, no answer is left for the cluster's next call to take for its own.
  on.exit(if (!interrupted) crew$settle())
  interrupted <- FALSE
  lost <- withCallingHandlers(
    drain_queue(crew, count, send, finish),
    interrupt = function(condition) interrupted <<- TRUE
  )
  if (lost > 0L) {
    warn_scadrisk(
      "cluster", "A worker was lost, so ", count_of(lost, "piece"), " ran again. The results are ",
      "complete."
    )
  }
}

# Returns the number of pieces that were lost on the way.
drain_queue <- function(crew, count, send, finish) {
  queue <- seq_len(count)
  losses <- integer(count)
  while (count > 0L) {
    while (length(queue) && crew$has_room()) if (send(queue[1L])) queue <- queue[-1L]
    answer <- crew$receive() %or% stop_cluster("No worker of `cluster` is left.")
    if (inherits(answer$value, "error")) stop(answer$value)
    if (is.null(answer$value)) {
      losses[answer$job] <- losses[answer$job] + 1L
      queue <- c(answer$job, queue)
    } else {
      finish(answer$job, answer$value)
      count <- count - 1L
    }
    if (max(losses) == max_losses) {
      stop_cluster("One piece ended ", max_losses, " workers, by a crash or for want of memory.")
    }
  }
  sum(losses)
}

stop_cluster <- function(...) {
  stop_scadrisk("cluster", ..., " With a `checkpoint`, the same call resumes.")
}

# Runs on a worker, where nothing of this package may be touched before it is known to be there. A
# condition comes back whole, with its class.
worker_entry <- function(setting, plan, task) {
  found <- requireNamespace("scadrisk", quietly = TRUE)
  if (!found || getNamespaceVersion("scadrisk") != setting$version) {
    text <- paste("Every worker of `cluster` needs scadrisk", setting$version, "installed.")
    return(errorCondition(text, class = c("scadrisk_argument_error", "scadrisk_error")))
  }
  for (package in setdiff(setting$packages, .packages())) {
    try(suppressPackageStartupMessages(attachNamespace(package)), silent = TRUE)
  }
  tryCatch(asNamespace("scadrisk")$run_task(task, unserialize(plan)), error = identity)
}

detached_entry <- function() {
  as.function(c(formals(worker_entry), without_source(body(worker_entry))), baseenv())
}

# A crew has four functions. has_room() says whether a worker is free, and send(job, arguments)
# whether it took the job. receive() waits for a `job` and its `value`, which is NULL if the worker
# died. It gives an empty list if a worker has joined, and NULL if no answer can come. settle()
# waits for the answers that are due.
open_crew <- function(cluster) {
  if (is.character(cluster)) {
    # The first daemon may still be in a scheduler's queue.
    while (count_daemons(cluster) == 0L) Sys.sleep(0.1)
    mirai_crew(cluster)
  } else if (inherits(cluster, "miraiCluster")) {
    mirai_crew(attr(cluster, "id"))
  } else {
    node_crew(cluster)
  }
}

# The generics of R's cluster interface, which parallel exports only from R 4.4.
cluster_generic <- function(name) utils::getFromNamespace(name, "parallel")

node_crew <- function(cluster) {
  entry <- detached_entry()
  jobs <- integer(length(cluster)) # 0 for a node that is free, and NA for one that is lost
  tag <- basename(tempfile()) # tells these answers from those of a call that was interrupted
  post <- function(node, job, fun, arguments) {
    jobs[node] <<- if (send_call(cluster[[node]], fun, arguments, tag)) job else NA
    !is.na(jobs[node])
  }
  receive <- function() {
    if (!any(jobs != 0L, na.rm = TRUE)) {
      return(NULL)
    }
    heard <- hear_from(cluster, which(jobs != 0L))
    job <- jobs[heard$node]
    dead <- is.null(heard$value)
    own <- dead | identical(heard$value$tag, tag)
    if (own) jobs[heard$node] <<- if (dead) NA else 0L
    if (own && job > 0L) list(job = job, value = as_failure(heard$value$value)) else list()
  }
  # A node joins by answering a greeting, since it may be dead, or still busy with such a call.
  for (node in seq_along(cluster)) post(node, -1L, list, list())
  list(
    has_room = function() 0L %in% jobs, receive = receive,
    send = function(job, arguments) post(match(0L, jobs), job, entry, arguments),
    settle = function() while (!is.null(receive())) next
  )
}

send_call <- function(node, fun, arguments, tag) {
  call <- list(fun = fun, args = arguments, return = TRUE, tag = tag)
  sent <- try(cluster_generic("sendData")(node, list(type = "EXEC", data = call)), silent = TRUE)
  !inherits(sent, "try-error")
}

# The next message from one of the `busy` nodes. Only a socket shows which node has died.
hear_from <- function(cluster, busy) {
  sockets <- lapply(unclass(cluster)[busy], function(node) if (is.list(node)) node[["con"]])
  if (!all(vapply(sockets, inherits, NA, "sockconn"))) {
    return(cluster_generic("recvOneData")(cluster))
  }
  ready <- FALSE
  while (!any(ready)) ready <- socketSelect(sockets, timeout = 1)
  node <- busy[which.max(ready)]
  message <- tryCatch(cluster_generic("recvData")(cluster[[node]]), error = function(error) NULL)
  list(node = node, value = message)
}

# An error that a worker's own loop caught comes back as text.
as_failure <- function(value) {
  if (!is.character(value)) {
    return(value)
  }
  tryCatch(stop_cluster("A worker failed: ", trimws(value[1L]), "."), error = identity)
}

count_daemons <- function(profile) mirai::info(profile)[["connections"]] %or% 0L

# mirai's nodes are not tied to its daemons, so the work goes to the daemons directly.
mirai_crew <- function(profile) {
  entry <- detached_entry()
  running <- list()
  send <- function(job, arguments) {
    running[[as.character(job)]] <<- mirai::mirai(
      do.call(entry, arguments, quote = TRUE),
      .args = list(entry = entry, arguments = arguments), .compute = profile
    )
    TRUE
  }
  receive <- function() {
    job <- next_resolved(running, profile)
    if (is.null(job)) {
      return(if (count_daemons(profile) > 0L) list())
    }
    value <- running[[job]]$data
    running[[job]] <<- NULL
    died <- mirai::is_error_value(value) && !mirai::is_mirai_error(value)
    list(job = as.integer(job), value = if (!died) as_failure(value))
  }
  list(
    has_room = function() length(running) < count_daemons(profile), send = send, receive = receive,
    settle = function() NULL
  )
}

# The name of a job that has ended; or NULL once a daemon has joined, or none is left.
next_resolved <- function(running, profile) {
  before <- count_daemons(profile)
  while (length(running)) {
    daemons <- count_daemons(profile)
    job <- Find(function(job) !mirai::unresolved(running[[job]]), names(running))
    if (any(!is.null(job), daemons == 0L, daemons > before)) {
      return(job)
    }
    Sys.sleep(0.005)
  }
}
