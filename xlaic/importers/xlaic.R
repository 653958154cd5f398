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
  table <- .xlaic$add_samples(table, fits)
  own_density <- vapply(fits, function(f) f$own_density, NA)
  if (any(own_density)) table$density_source <- ifelse(own_density, "own", NA)
  .xlaic$settle_constants(table, fits, declared[["k"]])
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
  noting <- function(remarks, remark) ifelse(is.na(remarks), remark, paste0(remarks, "; ", remark))
  given <- function(name, value) sprintf("%s = %.10g", name, value)
  shortfall <- 0.05  # how far below its maximum a log-likelihood may stop and still count as converged
  data_gone <- "untested, since its data has gone or changed: fit it with model = TRUE"

  # Each reader gives loglik, k and lower, with upper if some amounts are censored. The rest has defaults here.
  read <- function(fit) {
    reader <- switch(paste(class(fit), collapse = " "),
      "lm" = , "aov lm" = read_lm, "glm lm" = , "negbin glm lm" = read_glm, "survreg" = read_survreg,
      "fitdist" = , "fitdistcens" = read_fitdist,
      stop("class ", class(fit)[1], " is not supported; lm, glm, glm.nb, survreg, fitdist and fitdistcens are."))
    f <- modifyList(list(measure = "density", method = "ML", converged = "yes", remarks = NA, own_density = FALSE), reader(fit))
    if (f$converged == "no") f$remarks <- noting(f$remarks, "other estimates fit the data better")
    if (is.null(f$upper)) f$upper <- f$lower
    f$values <- as.double(ifelse(f$upper == Inf, f$lower, f$upper))
    f$frequencies <- or_ones(f$frequencies, length(f$values))
    f$repeats <- or_ones(if (whole(f$frequencies)) round(f$frequencies), length(f$values))
    f$terms <- paste(attr(fit$terms, "term.labels"), collapse = " + ")
    if (!is.null(fit$terms)) f$response_name <- toString(all.vars(fit$terms[[2]]))
    f$is_labelled <- !is.null(f$rows) && (!is.null(fit$na.action) || !identical(f$rows, as.character(seq_along(f$rows))))
    f
  }

  # The variables that a model used, with the rest of its data frame if that was kept, for the given rows.
  variables <- function(frame, kept, source = NULL) {
    is_vector <- function(x) is.atomic(x) && is.null(dim(x))
    used <- Filter(is_vector, as.list(frame)[-1])
    used <- used[!startsWith(names(used), "(")]  # weights and offsets are the model's, and may differ
    names_used <- all.vars(delete.response(terms(frame)))
    places <- if (is.data.frame(source)) match(rownames(frame), rownames(source)) else NA
    if (anyNA(places)) return(list(columns = lapply(used, `[`, kept), used = names(frame)[-1]))
    others <- Filter(is_vector, as.list(source)[setdiff(names(source), names(frame)[1])])
    columns <- lapply(others, `[`, places)
    columns[intersect(names(used), names_used)] <- used[intersect(names(used), names_used)]
    list(columns = lapply(columns, `[`, kept), used = intersect(names_used, names(columns)))
  }

  # The data frame that the fit's call names, unless it has gone or no longer holds the values in `frame`.
  source_of <- function(fit, frame) {
    source <- fit[["data"]]
    if (is.null(source) && is.name(fit$call$data)) source <- get0(as.character(fit$call$data), environment(fit$terms))
    if (!is.data.frame(source)) return(NULL)
    places <- match(rownames(frame), rownames(source))
    unchanged <- vapply(intersect(names(frame), names(source)), function(name)
      identical(as.vector(frame[[name]]), as.vector(source[[name]][places])), NA)
    if (length(unchanged) && all(unchanged)) source
  }

  # A fit's model frame and design, made again if need be. NULL if they do not give its linear predictors.
  design_of <- function(fit) tryCatch({
    # A glm keeps its data even without its model frame.
    is_rebuilt <- inherits(fit, "glm") && is.null(fit$model)
    frame <- if (is_rebuilt) model.frame(fit$terms, fit$data)[names(fit$y), , drop = FALSE] else model.frame(fit)
    fit$model <- frame
    x <- model.matrix(fit)
    offset <- Find(Negate(is.null), list(fit$offset, model.offset(frame), numeric(nrow(x))))
    eta <- drop(x %*% replace(coef(fit), is.na(coef(fit)), 0)) + offset
    if (isTRUE(all.equal(eta, fit$linear.predictors, check.attributes = FALSE)))
      list(frame = frame, x = x[, !is.na(coef(fit)), drop = FALSE], offset = offset)
  }, error = function(e) NULL)

  # Orthonormal columns with the same span, so that the units of the predictors do not matter to a search.
  orthonormal <- function(x) { parts <- qr(x, tol = 1e-11); qr.Q(parts)[, seq_len(parts$rank), drop = FALSE] }

  # No optimiser's flag is believed: a fit has converged unless a search finds a better point.
  converged <- function(gain) if (isTRUE(gain > shortfall)) "no" else "yes"

  # How far Fisher scoring raises a GLM's log-likelihood. It stops once that is past the shortfall.
  glm_gain <- function(fit, design, kept) {
    family <- fit$family; y <- fit$y[kept]; w <- fit$prior.weights[kept]
    basis <- orthonormal(design$x[kept, , drop = FALSE])
    if (!ncol(basis)) return(0)
    has_scale <- !grepl("poisson|binomial", family$family, ignore.case = TRUE)
    scale <- if (has_scale) fit$deviance / length(y) else 1
    gain <- function(eta) {
      mu <- suppressWarnings(family$linkinv(eta))
      if (!isTRUE(family$valideta(eta) && family$validmu(mu))) return(-Inf)
      max((fit$deviance - sum(family$dev.resids(y, mu, w))) / (2 * scale), -Inf, na.rm = TRUE)
    }
    climb <- function(eta) {
      for (iteration in 1:50) {
        reached <- gain(eta)
        if (reached > shortfall || reached == -Inf) break
        mu <- family$linkinv(eta); slope <- family$mu.eta(eta); precision <- w / family$variance(mu) / scale
        axes <- eigen(crossprod(basis * (abs(slope) * sqrt(precision))), symmetric = TRUE)
        gradient <- drop(crossprod(axes$vectors, crossprod(basis, precision * slope * (y - mu))))
        lengths <- lapply(10^(-12:12), function(damping) gradient / (abs(axes$values) + damping * axes$values[1]))
        promising <- Filter(function(length) sum(length * gradient) > shortfall / 100, lengths)
        moved <- function(length) eta + drop(basis %*% (axes$vectors %*% length))
        better <- Find(function(length) gain(moved(length)) > reached, promising)
        if (is.null(better)) break
        eta <- moved(better)
      }
      gain(eta)
    }
    eta <- fit$linear.predictors[kept]
    if (min(abs(family$mu.eta(eta))) > 1e-10) return(climb(eta))
    # A mean at the end of its range gives no slope to follow, so start afresh too.
    offset <- design$offset[kept]
    afresh <- offset + drop(basis %*% crossprod(basis, family$linkfun(weighted.mean(y, w)) - offset))
    max(climb(eta), climb(afresh))
  }

  # How far survreg gets beyond a fit, on orthonormal columns, from its estimates and afresh.
  survreg_gain <- function(fit, design, scale_is_fixed) {
    y <- fit$y; w <- or_ones(fit$weights, nrow(y)); shift <- design$offset
    basis <- orthonormal(design$x) * sqrt(nrow(y))
    strata <- survival::strata
    stratifiers <- survival::untangle.specials(fit$terms, "strata")$vars
    group <- if (length(fit$scale) > 1) strata(design$frame[stratifiers])
    formula <- if (is.null(group)) y ~ 0 + basis + offset(shift) else y ~ 0 + basis + offset(shift) + strata(group)
    settings <- list(formula, weights = w, dist = fit$dist, control = survival::survreg.control(maxiter = 100))
    settings$parms <- fit$parms
    if (scale_is_fixed) settings$scale <- fit$scale
    estimates <- drop(crossprod(basis, fit$linear.predictors - shift)) / nrow(y)
    logliks <- vapply(list(estimates, NULL), function(init) tryCatch({
      refit <- suppressWarnings(do.call(survival::survreg, c(settings, list(init = init))))
      if (anyNA(coef(refit)) || refit$iter[1] >= 100) NA_real_ else refit$loglik[2]
    }, error = function(e) NA_real_), 0)
    if (all(is.na(logliks))) NA else max(logliks, na.rm = TRUE) - fit$loglik[2]
  }

  # A fitdist's log-likelihood as a function of its estimates, by the d and p functions that `place` leads to.
  distribution_loglik <- function(fit, f, place) {
    w <- or_ones(f$frequencies, length(f$lower)); exact <- f$lower == f$upper
    function(estimates) tryCatch(suppressWarnings({
      named <- function(prefix) get(paste0(prefix, fit$distname), place, mode = "function")
      at <- function(prefix, x, ...) do.call(named(prefix), c(list(x, ...), as.list(estimates), fit$fix.arg))
      below <- function(x) replace(as.double(x == Inf), is.finite(x), at("p", x[is.finite(x)]))
      takes_log <- "log" %in% names(formals(named("d")))  # which keeps a far-out claim from underflowing
      total <- sum(w[exact] * if (takes_log) at("d", f$lower[exact], log = TRUE) else log(at("d", f$lower[exact])))
      if (!all(exact)) total <- total + sum(w[!exact] * log(below(f$upper[!exact]) - below(f$lower[!exact])))
      if (is.finite(total)) total else -Inf
    }), error = function(e) -Inf)
  }

  # The highest value that a simplex search finds within any bounds that the fit was given.
  search <- function(loglik, start, lower = NULL, upper = NULL) {
    units <- ifelse(start == 0, 1, abs(start)) / 3
    at <- function(move) start + move * units
    loglik_at_start <- loglik(start)
    loss <- function(move) if (any(at(move) < lower, at(move) > upper)) Inf else loglik_at_start - loglik(at(move))
    # The 1 keeps optim's relative tolerance meaningful where the loss is 0.
    found <- suppressWarnings(optim(numeric(length(start)), function(move) loss(move) - 1, control = list(reltol = 1e-4)))
    loglik_at_start - found$value - 1
  }

  read_lm <- function(fit) {
    if (is.null(fit$model)) stop("it holds no data. Fit it again with model = TRUE.")
    w <- or_ones(fit$weights, nrow(fit$model))
    list(loglik = c(logLik(fit)), k = fit$rank + 1, lower = as.double(fit$model[[1]])[w > 0], precisions = w[w > 0],
         rows = rownames(fit$model)[w > 0], variables = variables(fit$model, w > 0, source_of(fit, fit$model)))
  }

  read_glm <- function(fit) {
    if (is.null(fit[["y"]])) stop("it holds no data. Fit it again with y = TRUE.")
    kept <- fit$prior.weights > 0
    y <- as.double(fit$y)[kept]; mu <- fit$fitted.values[kept]; w <- as.double(fit$prior.weights)[kept]
    family <- sub("\\(.*", "", fit$family$family)
    f <- list(loglik = NA, k = fit$rank, lower = y, rows = names(fit$y)[kept], converged = data_gone)
    design <- design_of(fit)
    if (!is.null(design)) {
      gain <- glm_gain(fit, design, kept)
      f$converged <- converged(gain)
      f$variables <- variables(design$frame, kept, source_of(fit, design$frame))
    }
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
    loglik <- function(theta) sum(f$frequencies * switch(family, poisson = dpois(f$lower, mu * size, log = TRUE),
      binomial = dbinom(f$lower, f$trials, mu, log = TRUE), dnbinom(f$lower, theta, mu = mu, log = TRUE)))
    f$loglik <- loglik(theta)
    if (!inherits(fit, "negbin")) return(c(f, list(constants = given("theta", theta))))
    f$k <- f$k + 1
    best <- optimize(function(log_theta) loglik(exp(log_theta)), c(-12, 18), maximum = TRUE, tol = 1e-3)$objective
    # Theta never reaches infinity, and the more records there are, the further below that limit a sound fit stops.
    at_limit <- theta > 100 * mean(y) && loglik(Inf) > max(best - shortfall, f$loglik + shortfall)
    if (at_limit) return(modifyList(f, list(loglik = loglik(Inf), remarks = "theta runs to infinity, and loglik is that of the limit")))
    if (f$converged == "yes") f$converged <- converged(gain + best - f$loglik)
    f
  }

  read_survreg <- function(fit) {
    if (is.null(fit[["y"]])) stop("it holds no data. Fit it again with y = TRUE.")
    y <- unclass(fit$y); time <- y[, 1]
    status <- y[, ncol(y)]  # as for intervals: 0 right, 1 exact, 2 left, 3 interval
    if (attr(y, "type") == "left") status <- 2 - status
    upper <- replace(ifelse(status == 3, y[, 2], time), status == 0, Inf)
    f <- list(loglik = fit$loglik[2], k = sum(fit$df) - sum(is.na(fit$coefficients)), converged = data_gone,
              lower = ifelse(status == 2, -Inf, time), upper = upper, frequencies = fit$weights, rows = rownames(y))
    distribution <- if (is.list(fit$dist)) fit$dist else survival::survreg.distributions[[fit$dist]]
    f$own_density <- is.list(fit$dist) && !any(vapply(survival::survreg.distributions, identical, NA, fit$dist))
    scale_is_fixed <- fit$idf == 1 && is.null(distribution$scale)
    if (scale_is_fixed) f$constants <- given("scale", fit$scale)
    design <- design_of(fit)
    if (!is.null(design)) f$variables <- variables(design$frame, TRUE, source_of(fit, design$frame))
    # Without its data, a fit that ended by survreg's default test is searched over its level and its scale.
    ended_by_default <- fit$iter[1] < 30 && all(names(fit$call)[-1] %in% setdiff(names(formals(survival::survreg)), "control"))
    if (is.null(design) && ended_by_default && fit$idf <= 2 && attr(fit$terms, "intercept") && !anyNA(coef(fit)))
      design <- list(x = matrix(1, nrow(y)), offset = fit$linear.predictors)
    if (is.null(design)) return(f)
    # A refit that ends lower, or fails, shows that the reported value was no maximum either.
    gain <- survreg_gain(fit, design, scale_is_fixed)
    f$converged <- converged(if (is.na(gain)) Inf else abs(gain))
    f
  }

  read_fitdist <- function(fit) {
    data <- if (inherits(fit, "fitdist")) list(left = fit$data, right = fit$data) else fit$censdata
    if (length(data$left) != fit$n) stop("it holds only part of its data. Fit it again with keepdata = TRUE.")
    f <- list(loglik = fit$loglik, k = length(fit$estimate), frequencies = fit$weights,
              lower = ifelse(is.na(data$left), -Inf, data$left), upper = ifelse(is.na(data$right), Inf, data$right),
              method = switch(fit$method, mle = "ML", mme = "moments", qme = "quantile matching",
                              mge = "goodness of fit", mse = "maximum spacing", fit$method))
    if (!is.null(fit$fix.arg.fun)) f$constants <- given(names(fit$fix.arg), unlist(fit$fix.arg))  # computed from the data
    # A standard name may have been masked, so the density is whichever one gives the fit's own log-likelihood.
    exports <- function(package)
      list2env(mget(getNamespaceExports(package), asNamespace(package), inherits = TRUE), parent = emptyenv())
    places <- c(lapply(intersect(c("stats", "actuar"), loadedNamespaces()), exports), globalenv())
    logliks <- lapply(places, function(place) distribution_loglik(fit, f, place))
    found <- Position(function(loglik) isTRUE(abs(loglik(fit$estimate) - fit$loglik) < 1e-4), logliks)
    is_standard <- isTRUE(found < length(places))
    is_masked <- exists(paste0("d", fit$distname), globalenv(), mode = "function", inherits = FALSE)
    if (is_standard && is_masked) f$remarks <- sprintf("fitted with the standard d%s, not with yours", fit$distname)
    f$own_density <- !is_standard || is_masked
    if (fit$method == "mle" && is.na(found)) f$converged <- "untested, since its density has gone or changed"
    if (fit$method == "mle" && !is.na(found))
      f$converged <- converged(search(logliks[[found]], fit$estimate, fit$dots$lower, fit$dots$upper) - fit$loglik)
    # `discrete` is the user's to set, and a censored fit never has it; a mass function is zero between counts.
    seen <- c(f$lower, f$upper); seen <- unique(seen[is.finite(seen)])
    density <- if (!is.na(found)) get(paste0("d", fit$distname), places[[found]], mode = "function")
    between_counts <- function() do.call(density, c(list(head(seen, 50) + 0.5), as.list(fit$estimate), fit$fix.arg))
    taken_on_trust <- isTRUE(fit$discrete) && !is_standard
    is_mass <- !is.null(density) && whole(seen) && isTRUE(all(suppressWarnings(between_counts()) == 0))
    if (taken_on_trust || is_mass) f$measure <- "mass"
    f
  }

  # A checksum of one mark for each record and of the rank of its response. Neither row order nor unit changes it.
  check <- function(f, marks, counts = f$repeats) {
    sprintf("check %.10g", sum(counts * sqrt(marks * (cumulative_ranks(f$values, counts) + 0.1))))
  }

  # For each value, the number of records at or below it.
  cumulative_ranks <- function(values, counts) {
    sorted <- order(values)
    cumsum(counts[sorted])[findInterval(values, values[sorted])]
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
      likelihood = "full", measure = f$measure, method = f$method, converged = f$converged,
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

  # A fit does not record whether a constant such as theta was estimated. Ask for k if the weights depend on it.
  settle_constants <- function(table, fits, stated_k) {
    stated_k <- unlist(stated_k)
    is_stated <- if (is.null(names(stated_k))) !is.null(stated_k) else table$model %in% names(stated_k)
    is_used <- if (is.null(table$use)) rep(TRUE, nrow(table)) else !tolower(table$use) %in% c("no", "n", "false", "0", "exclude", "excluded")
    constants <- vapply(fits, function(f) paste(f$constants, collapse = " and "), "")
    counts <- lengths(lapply(fits, function(f) f$constants))
    doubtful <- is_used & !is_stated & counts > 0
    if (!any(doubtful)) return(table)
    typed <- function(k) paste0("k = c(", toString(paste(encodeString(table$model, quote = '"'), "=", k)[doubtful]), ")")
    if (any(is_used & !doubtful) || length(unique(constants[doubtful])) > 1)
      stop(paste(sprintf('"%s" was handed %s', table$model, constants)[doubtful], collapse = "; "),
           ". A fit does not record where such a value came from, and the weights depend on it. If it was estimated from ",
           "these records or picked from a grid, add ", typed(table$k + counts), ". If it was fixed beforehand, add ",
           typed(table$k), ".", call. = FALSE)
    # One more parameter for all leaves the gaps in AIC and BIC as they are, and widens those in AICc by about this.
    k <- table$k[doubtful]
    widening <- 4 * counts * diff(range(k)) / pmax(table$n - max(k) - 2, 1)
    if (any(widening[doubtful] > 0.002)) table$uncounted <- ifelse(doubtful, constants, NA)
    table$remarks[doubtful] <- noting(table$remarks, paste("k leaves out", constants))[doubtful]
    table
  }

  # Whether fits used the same records, which equal fingerprints do not show. This follows records.py.

  # The chance that two different rows have the same value.
  chance_of_tie <- function(x) {
    counts <- tabulate(match(x, x))
    sum(counts * (counts - 1)) / max(length(x) * (length(x) - 1), 1)
  }

  is_fine <- function(x) chance_of_tie(x) < 0.05 && !all(diff(x) == 1)  # it tells records apart, and is no row number

  # A variable as numbers. Text and factors are numbered in alphabetical order.
  column <- function(f, name) {
    x <- f$variables$columns[[name]]
    x <- as.double(if (is.numeric(x) || is.logical(x)) x else factor(as.character(x)))
    replace(x, !is.finite(x), 0)
  }

  # The same for the same pairs of response and value, in any order of the rows and any unit.
  checksum <- function(f, x) {
    centred <- x - weighted.mean(x, f$repeats)
    spread <- max(sqrt(weighted.mean(centred^2, f$repeats)), 1e-300)
    sum(f$repeats * sin(f$ranks + 3 * centred / spread)) / sqrt(sum(f$repeats))
  }

  # TRUE if the variable goes with the same responses in both, or if row by row one is a recoding of the other.
  agrees <- function(name, a, b, lined_up) {
    own <- column(a, name); theirs <- column(b, name)
    if (!is.null(lined_up) && all(own == theirs[lined_up])) return(TRUE)
    if (abs(checksum(a, own) - checksum(b, theirs)) < 1e-6) return(TRUE)
    if (is.null(lined_up)) return(FALSE)
    sorted <- order(own, theirs[lined_up]); own <- own[sorted]; theirs <- theirs[lined_up][sorted]
    pairs <- 1 + sum(diff(own) != 0 | diff(theirs) != 0)
    is_function <- pairs == max(length(unique(own)), length(unique(theirs)))
    is_function && (!is.unsorted(theirs) || !(is_fine(own) || is_fine(theirs)))
  }

  # An order of b's rows that gives a's responses, if labels or positions do, and the share of labels in common.
  line_up <- function(a, b) {
    if (length(a$ranks) != length(b$ranks)) return(list(in_common = 1))
    places <- match(a$rows, b$rows); found <- !is.na(places)
    in_common <- if (any(found) && all(a$ranks[found] == b$ranks[places[found]])) mean(found) else 0
    if (in_common == 1) return(list(rows = places, in_common = 1))
    list(rows = if (all(a$ranks == b$ranks)) seq_along(a$ranks), in_common = in_common)
  }

  only_totals_agree <- function(a, b) {
    totals <- function(f) c(sum(f$repeats), sum(f$repeats * f$values), sum(f$repeats * f$values^2))
    if (any(abs(totals(a) - totals(b)) > 1e-9 * abs(totals(b)))) return(FALSE)
    theirs <- sort(b$values)[findInterval(a$ranks - 0.5, sort(b$ranks)) + 1]
    any(abs(a$values - theirs) > 1e-9 + 1e-6 * abs(theirs))
  }

  # "same", "different" or "unknown", and why; or "unrelated", for fits that are left to the fingerprints.
  match_records <- function(a, b) {
    if (only_totals_agree(a, b)) return(c("different", "the responses differ, though their totals agree"))
    if (!setequal(a$ranks, b$ranks)) return("unrelated")
    lined <- line_up(a, b); both_labelled <- a$is_labelled && b$is_labelled
    if (both_labelled && lined$in_common >= 0.5 && lined$in_common < 1) return(c("different", "some row labels differ"))
    # Rows that are sorted by response would line up with another sample too.
    is_mixed <- sum(diff(a$ranks) != 0) > length(a$ranks) * (1 - a$chance_of_tie) / 2
    in_step <- !is.null(lined$rows) && (is_mixed || (both_labelled && lined$in_common == 1))
    shared <- as.character(intersect(names(a$variables$columns), names(b$variables$columns)))
    used <- intersect(shared, c(a$variables$used, b$variables$used))
    if (in_step && all(vapply(used, agrees, NA, a, b, lined$rows))) return("same")

    if (max(a$repeats, b$repeats) > 1) shared <- used  # once rows are collapsed, an unused column may hold totals
    agreeing <- vapply(shared, agrees, NA, a, b, lined$rows)
    fine <- vapply(shared, function(name) is_fine(column(a, name)), NA)
    support <- sum(agreeing & fine) + (a$chance_of_tie < 0.05)
    if (!all(agreeing)) {
      against <- shared[!agreeing & fine]
      why <- paste(c(against, shared[!agreeing])[1], "has other values for the same responses")
      # Other records change a few rows, and a new definition changes most.
      if (in_step) against <- Filter(function(name) mean(column(a, name) == column(b, name)[lined$rows]) > 0.5, against)
      if (support > length(against)) return("same")
      return(c(if (length(against) > 1 || !(support || in_step)) "different" else "unknown", why))
    }
    if (support) return("same")
    if (both_labelled && lined$in_common < 1) return(c("different", "the row labels differ, or go with other responses"))
    # A fit whose every predictor agrees would have the same likelihood on the other's records.
    is_covered <- all(a$variables$used %in% shared)
    only_one_response <- !length(b$variables$used) && length(unique(c(a$response_name, b$response_name))) < 2
    if (is_covered && (length(shared) || !is.null(lined$rows) || only_one_response)) return("same")
    problem <- if (is.null(lined$rows)) "the responses differ row by row" else "the rows are sorted by response"
    c("unknown", paste0(problem, ", and no label or predictor identifies the rows"))
  }

  # Names the samples under `data` if there are several, and fills `records_doubt` where that cannot be told.
  add_samples <- function(table, fits) {
    fits <- lapply(fits, function(f) c(f, list(ranks = cumulative_ranks(f$values, f$repeats), chance_of_tie = chance_of_tie(f$values))))
    first <- rep(NA, length(fits)); doubts <- rep(NA, length(fits))  # `first` is the first fit of the same records
    several <- FALSE
    for (i in order(-vapply(fits, function(f) length(f$variables$used), 0))) {
      for (sample in unique(na.omit(first))) {
        others <- which(first == sample)
        matches <- lapply(fits[others], function(other) match_records(fits[[i]], other))
        outcomes <- vapply(matches, `[`, "", 1)
        at <- match("different", outcomes)
        if (!is.na(at)) {
          table$remarks[i] <- noting(table$remarks[i], sprintf("not the records of %s: %s", table$model[others[at]], matches[[at]][2]))
          several <- TRUE
          next
        }
        if ("unrelated" %in% outcomes) next
        if (!"same" %in% outcomes) doubts[i] <- sprintf("%s (against %s)", matches[[1]][2], table$model[others[1]])
        first[i] <- sample
        break
      }
      if (is.na(first[i])) first[i] <- i
    }
    prefix <- if (!is.null(table$data)) paste0(table$data, ", ")
    if (several) table$data <- paste0(prefix, "the rows used by ", table$model[first])
    if (!all(is.na(doubts))) table$records_doubt <- doubts
    table
  }

  environment()
})
