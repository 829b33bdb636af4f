# Time one peer on one table: Rscript peers.R JOB TABLE [SECOND_TABLE]
# Prints the seconds that the peer took, without start-up. Fails if the peer is not installed.
arguments <- commandArgs(trailingOnly = TRUE)
read_counts <- function(path) t(as.matrix(read.delim(path, row.names = 1, check.names = FALSE)))
counts <- read_counts(arguments[2])
clr <- function(x) log(x + 1) - rowMeans(log(x + 1))
use <- function(package) suppressMessages(library(package, character.only = TRUE))
# Peers that are plain R files are looked for in the folder that MICRONET_PEERS names.
use_files <- function(...) {
  for (file in c(...)) suppressMessages(source(file.path(Sys.getenv("MICRONET_PEERS"), file)))
}

stars <- function(method) {
  use("SpiecEasi")
  function() {
    spiec.easi(counts, method = method, lambda.min.ratio = 0.01, nlambda = 20,
               pulsar.params = list(rep.num = 20, ncores = 2), verbose = FALSE)
  }
}
path <- function(method) {
  use("huge")
  function() huge(clr(counts), method = method, nlambda = 20, lambda.min.ratio = 0.01, verbose = FALSE)
}

run <- switch(arguments[1],
  cozine = {
    use("COZINE")
    options(mc.cores = 2)
    function() cozine(counts)
  },
  cdtr = {
    use_files("CDTr/CDTr/CDTr/basicsl.R", "CDTr/CDTr/CDTr/CDtrace.R")
    function() cdtrace_path((counts + 1) / rowSums(counts + 1))
  },
  `stars-mb` = stars("mb"),
  `stars-glasso` = stars("glasso"),
  `path-mb` = path("mb"),
  `path-glasso` = path("glasso"),
  gcoda = {
    use_files("gCoda/R/gcoda.R")
    function() gcoda(counts, counts = TRUE)
  },
  cclasso = {
    use_files("CCLasso/R/cclasso.R")
    function() cclasso(counts, counts = TRUE)
  },
  dcdtr = {
    use("Difdtl")
    second <- read_counts(arguments[3])
    function() Dpmdtl(clr(second), clr(counts), nlambda = 10, lambda.min.ratio = 0.04, tuning = "none")
  }
)
seconds <- system.time(invisible(capture.output(run())))[["elapsed"]]
cat("\nseconds", seconds, "\n")
