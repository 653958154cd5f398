# Exports fitted models as an xlaic candidate table. It only extracts; xlaic does the judging.
#
#   source("xlaic.R")
#   table <- xlaic_table(list(Gamma = fit1, Lognormal = fit2), unit = "USD")
#   xlaic_write(table, "candidates.csv")        # then: xlaic check candidates.csv
#
# Takes lm, glm, glm.nb, survreg, fitdist and fitdistcens fits. Needs only base R.

# `...`: columns that a fit cannot tell, each one value for all models or a vector named by model.
xlaic_table <- function(fits, ...) {
  labels <- names(fits)
  if (!identical(class(fits), "list") || is.null(labels) || any(is.na(labels) | labels == ""))
    stop("Give a named list of fits, as in list(Gamma = fit1, Lognormal = fit2).", call. = FALSE)
  fits <- Map(function(fit, label) tryCatch(.xlaic$read(fit), error = function(e)
    stop(sprintf('Model "%s": %s', label, conditionMessage(e)), call. = FALSE)), fits, labels)
  table <- data.frame(model = labels, do.call(rbind, lapply(unname(fits), .xlaic$row)), stringsAsFactors = FALSE)
  table$case_weights <- .xlaic$case_weights(fits, table$n)
  declared <- list(...)
  allowed <- c("data", "response", "observation", "unit", "truncation", "chat", "use", "reason", "waive",
               "k", "converged", "case_weights")
  if (sum(names(declared) %in% allowed) < length(declared))
    stop("The columns that can be declared are ", paste(allowed, collapse = ", "), ".", call. = FALSE)
  for (column in names(declared)) {
    value <- unlist(declared[[column]])
    if (is.null(value)) next
    if (is.null(names(value)) && length(value) == 1) value <- setNames(rep(value, length(labels)), labels)
    if (is.null(names(value)) || !all(names(value) %in% labels))
      stop(column, " must be one value, or be named by the models' labels.", call. = FALSE)
    if (is.null(table[[column]])) table[[column]] <- NA
    table[[column]][match(names(value), labels)] <- as.vector(value)
  }
  first <- .xlaic$samples(fits)
  prefix <- if (!is.null(table$data)) paste0(table$data, ", ")
  if (any(first > 1)) table$data <- paste0(prefix, "the rows used by ", labels[first])
  table
}

xlaic_write <- function(table, file, overwrite = FALSE) {
  if (file.exists(file) && !overwrite) stop(file, " already exists. Pass overwrite = TRUE to replace it.", call. = FALSE)
  cells <- function(x) {
    if (is.numeric(x)) return(ifelse(is.na(x), "", sprintf("%.17g", as.double(x))))
    # The apostrophe keeps a spreadsheet from running a label such as =1+1.
    text <- sub("^([' ]*[-=+@\t\r])", "'\\1", enc2utf8(as.character(x)))
    ifelse(is.na(x), "", paste0('"', gsub('"', '""', text, fixed = TRUE), '"'))
  }
  lines <- c(paste(cells(names(table)), collapse = ","), do.call(paste, c(unname(lapply(table, cells)), sep = ",")))
  writeBin(c(as.raw(c(0xef, 0xbb, 0xbf)), charToRaw(paste0(lines, "\r\n", collapse = ""))), file)
  invisible(file)
}

xlaic_fingerprint <- function(values, counts = rep(1, length(values))) {
  values <- as.double(values)
  text <- sprintf("n=%.0f sum=%.12g sumsq=%.12g", sum(counts), sum(counts * values), sum(counts * values^2))
  if (all(values > 0)) sprintf("%s sumln=%.12g", text, sum(counts * log(values))) else text
}

.xlaic <- local({
  whole <- function(x) all(abs(x - round(x)) <= 1e-6 + 1e-12 * abs(x))
  all_one <- function(x) all(abs(x - 1) < 1e-12)
  or_ones <- function(x, n) if (is.null(x)) rep(1, n) else as.double(x)

  # Each reader gives loglik, k and lower, with upper if some amounts are censored. The rest has defaults here.
  read <- function(fit) {
    reader <- switch(paste(class(fit), collapse = " "),
      "lm" = , "aov lm" = read_lm, "glm lm" = , "negbin glm lm" = read_glm, "survreg" = read_survreg,
      "fitdist" = , "fitdistcens" = read_fitdist,
      stop("class ", class(fit)[1], " is not supported; lm, glm, glm.nb, survreg, fitdist and fitdistcens are."))
    f <- modifyList(list(measure = "density", method = "ML", converged = TRUE, remarks = NA), reader(fit))
    if (is.null(f$upper)) f$upper <- f$lower
    f$values <- as.double(ifelse(f$upper == Inf, f$lower, f$upper))
    f$frequencies <- or_ones(f$frequencies, length(f$values))
    f$repeats <- or_ones(if (whole(f$frequencies)) round(f$frequencies), length(f$values))
    f$terms <- paste(attr(fit$terms, "term.labels"), collapse = " + ")
    if (is.null(fit$na.action) && identical(f$rows, as.character(seq_along(f$rows)))) f$rows <- NULL  # renumbered
    f
  }

  read_lm <- function(fit) {
    if (is.null(fit$model)) stop("it holds no data. Fit it again with model = TRUE.")
    w <- or_ones(fit$weights, nrow(fit$model))
    list(loglik = c(logLik(fit)), k = fit$rank + 1, lower = as.double(fit$model[[1]])[w > 0], precisions = w[w > 0],
         rows = rownames(fit$model)[w > 0])
  }

  read_glm <- function(fit) {
    if (is.null(fit[["y"]])) stop("it holds no data. Fit it again with y = TRUE.")
    kept <- fit$prior.weights > 0
    y <- as.double(fit$y)[kept]; mu <- fit$fitted.values[kept]; w <- as.double(fit$prior.weights)[kept]
    family <- sub("\\(.*", "", fit$family$family)
    f <- list(loglik = NA, k = fit$rank, lower = y, rows = names(fit$y)[kept],
              converged = fit$converged && !fit$boundary && is.null(fit$th.warn))
    if (startsWith(family, "quasi")) f$method <- "quasi"
    if (family == "quasi") return(c(f, list(precisions = w)))
    if (family %in% c("gaussian", "Gamma", "inverse.gaussian")) {
      # logLik() puts the gamma's scale at an estimate that is not the maximum, and takes weights for frequencies.
      loglik <- function(scale) switch(family,
        Gamma = sum(dgamma(y, w / scale, scale = mu * scale / w, log = TRUE)),
        gaussian = (sum(log(w / (2 * pi * scale))) - fit$deviance / scale) / 2,
        inverse.gaussian = (sum(log(w / (2 * pi * scale * y^3))) - fit$deviance / scale) / 2)
      scale <- fit$deviance / length(y)
      if (family == "Gamma" && scale > 0) scale <- optimize(loglik, scale * c(0.4, 1), maximum = TRUE, tol = scale * 1e-8)$maximum
      return(modifyList(f, list(loglik = loglik(scale), k = f$k + 1, precisions = w,
        remarks = sprintf("k counts the scale, set to its maximum-likelihood value of %.6g", scale))))
    }
    family <- sub("^quasi", "", family)
    if (!family %in% c("poisson", "binomial", "Negative Binomial")) stop("the family ", family, " is not supported.")
    base <- rep(1, length(y))
    if (family == "binomial") {
      if (is.null(fit$model)) stop("it holds no data. Fit it again with model = TRUE.")
      if (NCOL(fit$model[[1]]) == 2) base <- rowSums(fit$model[[1]])[kept]
    }
    # A rate weighted by its exposure, or a proportion by its trials, is a model of the counts.
    sizes <- if (family == "Negative Binomial") list(base) else list(base, w)
    size <- Find(function(s) whole(y * s) && (family != "binomial" || whole(s)), sizes)
    f$measure <- "mass"
    if (is.null(size)) return(modifyList(f, list(method = "quasi", frequencies = w, remarks = "the response is not a count")))
    f$lower <- round(y * size); f$frequencies <- w / size
    if (family == "binomial") f$trials <- round(size)
    theta <- if (inherits(fit, "negbin")) fit$theta else environment(fit$family$variance)$.Theta
    if (inherits(fit, "negbin")) f$k <- f$k + 1 else if (!is.null(theta)) {
      # glm() is handed theta as a constant. 2 or 1/3 was chosen; 1.362 came from the data.
      estimated <- all(abs(signif(c(theta, 1 / theta), 2) / c(theta, 1 / theta) - 1) > 1e-14)
      f$k <- f$k + estimated
      f$remarks <- sprintf("theta = %.6g is taken as %s", theta, if (estimated) "estimated, and counted in k" else "fixed")
    }
    f$loglik <- sum(f$frequencies * switch(family, poisson = dpois(f$lower, mu * size, log = TRUE),
      binomial = dbinom(f$lower, f$trials, mu, log = TRUE), dnbinom(f$lower, theta, mu = mu, log = TRUE)))
    f
  }

  read_survreg <- function(fit) {
    if (is.null(fit[["y"]])) stop("it holds no data. Fit it again with y = TRUE.")
    y <- unclass(fit$y); time <- y[, 1]
    status <- y[, ncol(y)]  # as for intervals: 0 right, 1 exact, 2 left, 3 interval
    if (attr(y, "type") == "left") status <- 2 - status
    # The fit keeps no flag of convergence, so its iterations are compared with the limit that it was given.
    given <- as.list(fit$call)
    control <- if (is.null(given$control)) given[!is.na(pmatch(names(given), c("maxiter", "iter.max")))] else given$control
    if (is.list(control)) control <- as.call(c(quote(list), control))
    limit <- tryCatch(do.call(survival::survreg.control, as.list(eval(control, environment(fit$terms))))$maxiter,
                      error = function(e) NA)  # given by a variable that is gone: convergence is left undeclared
    upper <- replace(ifelse(status == 3, y[, 2], time), status == 0, Inf)
    list(loglik = fit$loglik[2], k = sum(fit$df) - sum(is.na(fit$coefficients)), converged = fit$iter[1] < limit,
         lower = ifelse(status == 2, -Inf, time), upper = upper, frequencies = fit$weights, rows = rownames(y))
  }

  read_fitdist <- function(fit) {
    data <- if (inherits(fit, "fitdist")) list(left = fit$data, right = fit$data) else fit$censdata
    if (length(data$left) != fit$n) stop("it holds only part of its data. Fit it again with keepdata = TRUE.")
    f <- list(loglik = fit$loglik, k = length(fit$estimate), converged = fit$convergence == 0, frequencies = fit$weights,
              lower = ifelse(is.na(data$left), -Inf, data$left), upper = ifelse(is.na(data$right), Inf, data$right),
              method = switch(fit$method, mle = "ML", mme = "moments", qme = "quantile matching",
                              mge = "goodness of fit", mse = "maximum spacing", fit$method))
    # `discrete` is the user's to set, and a censored fit never has it; a mass function is zero between counts.
    density <- paste0("d", fit$distname); seen <- c(f$lower, f$upper); seen <- unique(seen[is.finite(seen)])
    between_counts <- function() do.call(density, c(list(head(seen, 50) + 0.5), as.list(fit$estimate), fit$fix.arg))
    taken_on_trust <- isTRUE(fit$discrete) && !exists(density, asNamespace("stats"), inherits = FALSE)
    if (taken_on_trust || isTRUE(whole(seen) && all(suppressWarnings(between_counts()) == 0))) f$measure <- "mass"
    f
  }

  # A checksum of one mark for each record and of the rank of its response. Neither row order nor unit changes it.
  check <- function(f, marks, counts = f$repeats) {
    sorted <- order(f$values)
    ranks <- cumsum(counts[sorted])[findInterval(f$values, f$values[sorted])]
    sprintf("check %.10g", sum(counts * sqrt(marks * (ranks + 0.1))))
  }

  censoring <- function(f) {
    left <- f$lower == -Inf; right <- f$upper == Inf; between <- f$lower != f$upper & !left & !right
    counts <- c(left = sum(f$repeats[left]), right = sum(f$repeats[right]), interval = sum(f$repeats[between]))
    if (all(counts == 0)) return("none")
    marks <- ifelse(between, (f$upper - f$lower) / (abs(f$upper) + abs(f$lower)), 2 * left + 3 * right)
    paste(c(sprintf("%.0f %s", counts, names(counts))[counts > 0], check(f, marks)), collapse = ", ")
  }

  row <- function(f) {
    exact <- f$lower == f$upper & f$measure == "density"
    data.frame(loglik = as.double(f$loglik), k = f$k, n = sum(f$repeats), fingerprint = xlaic_fingerprint(f$values, f$repeats),
      likelihood = "full", measure = f$measure, method = f$method, converged = c("no", "yes")[1 + f$converged],
      censoring = censoring(f), case_weights = NA, n_exact = sum(f$frequencies[exact]),
      sum_ln = if (any(exact) && all(f$values[exact] > 0)) sum(f$frequencies[exact] * log(f$values[exact])) else NA_real_,
      terms = f$terms, software = paste("R", getRversion()), remarks = as.character(f$remarks), stringsAsFactors = FALSE)
  }

  case_weights <- function(fits, n) {
    # The same n in fewer rows: frequencies only abbreviate the records.
    abbreviated <- length(unique(n)) == 1 && length(unique(sapply(fits, function(f) length(f$values)))) > 1
    trials <- lapply(fits, function(f) if (!is.null(f$trials)) check(f, f$trials))
    unname(mapply(function(f, trials_check) {
      relative <- if (!is.null(f$precisions)) f$precisions / mean(f$precisions) else 1
      parts <- c(
        if (!all_one(f$frequencies) && !(abbreviated && whole(f$frequencies)))
          paste("frequency,", check(f, f$frequencies, rep(1, length(f$values)))),
        if (!all_one(relative)) paste("precision,", check(f, relative)),
        if (!is.null(trials_check) && length(unique(unlist(trials))) > 1) paste("trials,", trials_check))
      if (is.null(parts)) "none" else paste(parts, collapse = "; ")
    }, fits, trials))
  }

  # For each fit, the number of the first fit that used the same rows, going by their labels.
  samples <- function(fits) {
    other_rows <- function(a, b) {
      if (is.null(a$rows) || is.null(b$rows) || length(a$values) != length(b$values)) return(FALSE)
      places <- match(b$rows, a$rows); shared <- !is.na(places)
      mean(shared) >= 0.5 && !all(shared) && all(a$values[places[shared]] == b$values[shared])
    }
    first <- integer()
    for (i in seq_along(fits)) first[i] <- Find(function(j) j == i || !other_rows(fits[[j]], fits[[i]]), c(unique(first), i))
    first
  }

  environment()
})
