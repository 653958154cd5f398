# Exports fitted models as an xlaic candidate table. It only extracts; xlaic does the judging.
#
#   source("xlaic.R")
#   table <- xlaic_table(list(Gamma = fit1, Lognormal = fit2), unit = "USD")
#   xlaic_write(table, "candidates.csv")        # then: xlaic check candidates.csv
#
# It knows the fits of stats, MASS, mgcv, lme4, pscl, statmod, survival and fitdistrplus, and takes any other class
# with a logLik method at its word. It needs only the packages that made the fits, and mgcv for a Tweedie density.

# `...`: columns that a fit cannot tell, each one value for all models or a vector named by model.
xlaic_table <- function(fits, ...) {
  labels <- names(fits)
  if (!identical(class(fits), "list") || is.null(labels) || any(is.na(labels) | labels == ""))
    stop("Give a named list of fits, as in list(Gamma = fit1, Lognormal = fit2).", call. = FALSE)
  fits <- Map(function(fit, label) tryCatch(.xlaic$read(fit), error = function(e)
    stop(sprintf('Model "%s": %s', label, conditionMessage(e)), call. = FALSE)), fits, labels)
  fits <- .xlaic$open_bands(fits)
  table <- data.frame(model = labels, do.call(rbind, lapply(unname(fits), .xlaic$row)), stringsAsFactors = FALSE)
  has_records <- !is.na(table$fingerprint)
  table$case_weights[has_records] <- .xlaic$case_weights(fits[has_records], table$n[has_records])
  if ("REML" %in% table$method) table$fixed_effects <- .xlaic$fixed_effects(fits)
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
  table <- .xlaic$add_samples(table, fits, which(has_records))
  table <- .xlaic$add_occasional_columns(table, fits)
  table <- .xlaic$add_printed_scores(table, fits)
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
  # Allows for the rounding in a rate times its exposure, in single precision too.
  whole <- function(x) all(abs(x - round(x)) <= pmin(1e-6 + 3e-7 * abs(x), 0.1))
  all_one <- function(x) all(abs(x - 1) < 1e-12)
  or_ones <- function(x, n) if (is.null(x)) rep(1, n) else as.double(x)
  or_null <- function(value) tryCatch(value, error = function(e) NULL)
  part <- function(fit, name) if (is.list(fit)) fit[[name]]  # an S4 fit has no parts
  noting <- function(remarks, remark) ifelse(is.na(remarks), remark, paste0(remarks, "; ", remark))
  given <- function(name, value) sprintf("%s = %.10g", name, value)
  shortfall <- 0.05  # how far below its maximum a log-likelihood may stop and still count as converged
  data_gone <- "untested, since its data has gone or changed: fit it with model = TRUE"

  # ---- Reading a fit ----

  # Only these exact classes are known, since a subclass may be fitted in any way.
  reader_of <- function(fit) switch(paste(class(fit), collapse = " "),
    "lm" = , "aov lm" = read_lm,
    "glm lm" = , "negbin glm lm" = read_glm,
    "gam glm lm" = , "bam gam glm lm" = read_gam,
    "lmerMod" = , "lmerModLmerTest" = read_lmer,
    "glmerMod" = read_glmer,
    "zeroinfl" = , "hurdle" = read_pscl,
    "survreg" = read_survreg,
    "coxph" = , "coxph.null coxph" = read_coxph,
    "fitdist" = , "fitdistcens" = read_fitdist,
    "fitdistr" = , "list" = read_fitdistr,
    read_unknown)

  # A reader gives what its class has beyond the defaults here. Among that are
  #   lower, upper   each record's response, and its upper bound if some are censored
  #   frequencies    weights that repeat a record; precisions are weights that divide its variance
  #   printed        the library's own AIC; departures are the reasons why ours may differ
  #   constants      values that the fit was handed, and that may have been estimated
  read <- function(fit) {
    own <- reader_of(fit)(fit)
    f <- modifyList(list(likelihood = "full", measure = "density", method = "ML", converged = "yes", remarks = NA), own)
    if (identical(f$converged, "no")) f$remarks <- noting(f$remarks, "other estimates fit the data better")
    if (is.null(f$printed)) f$printed <- or_null(AIC(fit))
    model_terms <- if (inherits(fit, c("zeroinfl", "hurdle"))) fit$terms$full else or_null(terms(fit))
    f$terms <- paste(attr(model_terms, "term.labels"), collapse = " + ")
    if (is.null(f$lower)) return(f)
    if (is.null(f$upper)) f$upper <- f$lower
    f$values <- as.double(ifelse(f$upper == Inf, f$lower, f$upper))
    f$frequencies <- or_ones(f$frequencies, length(f$values))
    f$repeats <- or_ones(if (whole(f$frequencies)) round(f$frequencies), length(f$values))
    if (!is.null(model_terms)) f$response_name <- toString(all.vars(model_terms[[2]]))
    lost_rows <- isTRUE(f$lost_rows) || !is.null(part(fit, "na.action"))
    f$is_labelled <- !is.null(f$rows) && (lost_rows || !identical(f$rows, as.character(seq_along(f$rows))))
    f
  }

  by_loglik <- function(fit) {
    loglik <- stats4::logLik(fit)  # which serves S3 and S4 classes alike
    list(loglik = as.double(loglik), k = attr(loglik, "df"))
  }

  # What identifies the kept rows of a model frame.
  by_frame <- function(fit, frame, kept = TRUE) list(
    rows = rownames(frame)[kept], lost_rows = !is.null(attr(frame, "na.action")),
    variables = variables(frame, kept, source_of(fit, frame)))

  stored_frame <- function(fit) {
    if (is.null(fit[["model"]])) stop("it holds no data. Fit it again with model = TRUE.")
    fit[["model"]]
  }

  stored_response <- function(fit) {
    if (is.null(fit[["y"]])) stop("it holds no data. Fit it again with y = TRUE.")
    fit[["y"]]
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
    source <- part(fit, "data")
    name <- or_null(getCall(fit)$data)
    if (!is.data.frame(source) && is.name(name)) source <- or_null(eval(name, environment(terms(frame))))
    if (!is.data.frame(source)) return(NULL)
    places <- match(rownames(frame), rownames(source))
    unchanged <- vapply(intersect(names(frame), names(source)), function(name)
      identical(as.vector(frame[[name]]), as.vector(source[[name]][places])), NA)
    if (length(unchanged) && all(unchanged)) source
  }

  # A fit's model frame and design, made again if need be. NULL if they do not give its linear predictors.
  design_of <- function(fit) or_null({
    # A glm keeps its data even without its model frame.
    is_rebuilt <- inherits(fit, "glm") && is.null(fit$model)
    frame <- if (is_rebuilt) model.frame(fit$terms, fit$data)[names(fit$y), , drop = FALSE] else model.frame(fit)
    fit$model <- frame
    x <- model.matrix(fit)
    offset <- Find(Negate(is.null), list(fit$offset, model.offset(frame), numeric(nrow(x))))
    eta <- drop(x %*% replace(coef(fit), is.na(coef(fit)), 0)) + offset
    if (isTRUE(all.equal(eta, fit$linear.predictors, check.attributes = FALSE)))
      list(frame = frame, x = x[, !is.na(coef(fit)), drop = FALSE], offset = offset)
  })

  # ---- Searching for a better point ----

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

  # How far a gradient search raises `loglik`, a function of a move from the estimates in about their standard errors.
  ascend <- function(loglik, size, slope = NULL) {
    loglik_at_start <- loglik(numeric(size))
    best <- 0
    gain <- function(move) {
      reached <- suppressWarnings(or_null(loglik(move))) - loglik_at_start
      if (!isTRUE(is.finite(reached))) return(-Inf)
      best <<- max(best, reached)
      reached + 1  # as in `search`
    }
    # A search that meets the edge of the model's range keeps what it has gained.
    or_null(optim(numeric(size), gain, slope, method = "BFGS",
                  control = list(fnscale = -1, reltol = 1e-4, ndeps = rep(0.05, size), maxit = 30)))
    best
  }

  # The same for a model of several linear predictors. `logliks` gives each record's term from a list of them.
  predictors_gain <- function(logliks, predictors, designs) {
    bases <- lapply(designs, orthonormal)
    owner <- factor(rep(seq_along(bases), vapply(bases, ncol, 0)), seq_along(bases))
    moved <- function(move) Map(function(eta, basis, own) eta + drop(basis %*% own), predictors, bases, split(move, owner))
    slope <- function(move) {
      at <- moved(move)
      nudged <- function(i, step) logliks(replace(at, i, list(at[[i]] + step)))
      unlist(lapply(seq_along(at), function(i) crossprod(bases[[i]], nudged(i, 1e-5) - nudged(i, -1e-5)) / 2e-5))
    }
    ascend(function(move) sum(logliks(moved(move))), length(owner), slope)
  }

  # The free parameters of the random effects. From lme4 2.0, a term such as ar1() has fewer of them than theta has.
  free_variances <- function(fit) if (utils::packageVersion("lme4") >= "2.0") unname(lme4::getME(fit, "par")) else fit@theta

  # The same for a fit of lme4, by its own deviance function.
  mixed_gain <- function(fit) {
    fit <- unserialize(serialize(fit, NULL))  # that function writes into the fit
    fit@call$verbose <- NULL
    is_linear <- lme4::isLMM(fit)  # then the fixed effects follow from theta
    if (!is_linear) fit@devcomp$dims["nAGQ"] <- quadrature_points(fit)
    theta <- free_variances(fit) + 0  # a copy, for the same reason
    of_theta <- seq_along(theta)
    beta <- if (!is_linear) fit@beta
    root <- if (length(beta)) lme4::getME(fit, "RX")
    deviance <- lme4::getME(fit, "devfun")
    ascend(size = length(theta) + length(beta), function(move) -deviance(c(
      theta + move[of_theta] * pmax(abs(theta), 0.1) / 10,
      if (length(beta)) beta + backsolve(root, move[-of_theta]))) / 2)
  }

  # ---- Scoring fitted means: `means` holds each record's response y, mean mu and weight w ----

  family_name <- function(family) sub("\\(.*", "", family$family)
  deviance_of <- function(family, means) sum(family$dev.resids(means$y, means$mu, means$w))
  count_families <- c("poisson", "binomial", "Negative Binomial")
  amount_families <- c("gaussian", "Gamma", "inverse.gaussian", "Tweedie")

  # `f$k` comes in as the count for the means alone.
  with_family <- function(f, family, means, theta = NULL, scale = NULL) {
    name <- family_name(family)
    f <- modifyList(f, list(loglik = NA, lower = means$y))
    if (startsWith(name, "quasi")) f$method <- "quasi"
    if (sub("^quasi", "", name) %in% count_families) return(with_counts(f, sub("^quasi", "", name), means, theta))
    f$precisions <- means$w
    if (name == "quasi") return(f)
    if (!name %in% amount_families) stop("the family ", name, " is not supported.")
    power <- signif(log2(family$variance(2)), 12)
    if (!(power > 1 && power <= 2 || power %in% c(0, 3)))
      return(modifyList(f, list(method = "quasi", remarks = "this Tweedie power has no likelihood here")))
    if (name == "Tweedie" && !isTRUE(family$n.theta > 0)) f$constants <- given("power", power)
    with_amounts(f, power, means, deviance_of(family, means), scale)
  }

  # The variance is scale * mu^power / w. Without a given scale, the log-likelihood is maximised over it.
  with_amounts <- function(f, power, means, deviance, scale) {
    is_tweedie <- power > 1 && power < 2
    is_zero <- is_tweedie & means$y == 0
    if (power >= 2 && any(means$y <= 0)) stop("a variance power of ", power, " gives a response of 0 no density.")
    if (any(is_zero)) f[c("lower", "upper")] <- list(replace(means$y, is_zero, -Inf), means$y)  # a zero has a probability
    y <- means$y[!is_zero]; w <- means$w[!is_zero]
    saturated <- function(scale) {
      if (is_tweedie) return(mgcv::ldTweedie(y, y, p = rep(power, length(y)), phi = scale / w)[, 1])
      if (power == 2) return(dgamma(y, w / scale, scale = y * scale / w, log = TRUE))
      log(w / (2 * pi * scale * y^power)) / 2
    }
    loglik <- function(scale) sum(saturated(scale)) - deviance / (2 * scale)
    if (power > 0 && !all_one(w))
      f$departures <- "it counts a weight as so many records, while here a weight divides the variance"
    if (!is.null(scale)) return(modifyList(f, list(loglik = loglik(scale), constants = c(f$constants, given("scale", scale)),
      departures = c(f$departures, "it scores the given scale as if it had been estimated"))))
    scale <- deviance / length(y)  # the maximum for the powers 0 and 3, and above it for the rest
    if (power > 1 && power <= 2 && scale > 0)
      scale <- exp(optimize(function(s) loglik(exp(s)), log(scale) + c(-6, 1), maximum = TRUE, tol = 1e-6)$maximum)
    if (power > 0) f$departures <- c(f$departures, "its scale is not the maximum-likelihood one")
    modifyList(f, list(loglik = loglik(scale), k = f$k + 1,
      remarks = sprintf("k counts the scale, set to its maximum-likelihood value of %.6g", scale)))
  }

  # Also gives `loglik_at`, the log-likelihood at other means or another theta.
  with_counts <- function(f, name, means, theta) {
    y <- means$y; w <- means$w
    base <- if (name == "binomial" && NCOL(means$response) == 2) rowSums(means$response) else rep(1, length(y))
    # A rate weighted by its exposure, or a proportion by its trials, is a model of the counts.
    sizes <- if (name == "Negative Binomial") list(base) else list(base, w)
    size <- Find(function(s) whole(y * s) && (name != "binomial" || whole(s)), sizes)
    f$measure <- "mass"
    if (is.null(size)) return(modifyList(f, list(method = "quasi", frequencies = w, remarks = "the response is not a count")))
    counts <- round(y * size); frequencies <- w / size
    if (name == "binomial") f$trials <- round(size)
    if (name == "binomial" && !whole(w)) f$departures <- "it rounds the weights"
    if (name == "poisson" && !all_one(size))
      f$departures <- "it takes each rate for a count, while here it is multiplied by its weight"
    loglik_at <- function(mu, theta) sum(frequencies * switch(name, poisson = dpois(counts, mu * size, log = TRUE),
      binomial = dbinom(counts, round(size), mu, log = TRUE), dnbinom(counts, theta, mu = mu, log = TRUE)))
    modifyList(f, list(lower = counts, frequencies = frequencies, loglik = loglik_at(means$mu, theta), loglik_at = loglik_at))
  }

  with_theta <- function(f, theta, is_estimated) {
    if (is_estimated) modifyList(f, list(k = f$k + 1)) else modifyList(f, list(constants = c(f$constants, given("theta", theta))))
  }

  # A record of zero weight takes no part in a fit.
  means_of <- function(y, mu, w, frame) {
    kept <- w > 0
    response <- if (!is.null(frame)) as.matrix(frame[[1]])[kept, , drop = FALSE]
    list(y = as.double(y)[kept], mu = as.double(mu)[kept], w = as.double(w)[kept], response = response, kept = kept)
  }

  # ---- The classes ----

  read_lm <- function(fit) {
    frame <- stored_frame(fit)
    w <- or_ones(fit$weights, nrow(frame))
    c(by_loglik(fit), by_frame(fit, frame, w > 0), list(lower = as.double(frame[[1]])[w > 0], precisions = w[w > 0]))
  }

  read_glm <- function(fit) {
    frame <- if (endsWith(fit$family$family, "binomial")) stored_frame(fit)
    means <- means_of(stored_response(fit), fit$fitted.values, fit$prior.weights, frame)
    f <- list(k = fit$rank, rows = names(fit$y)[means$kept], converged = data_gone)
    design <- design_of(fit)
    if (!is.null(design)) {
      gain <- glm_gain(fit, design, means$kept)
      f$converged <- converged(gain)
      f$variables <- by_frame(fit, design$frame, means$kept)$variables
    }
    is_estimated <- inherits(fit, "negbin")
    theta <- if (is_estimated) fit$theta else environment(fit$family$variance)$.Theta
    f <- with_family(f, fit$family, means, theta)
    if (is.null(theta) || is.null(f$loglik_at)) return(f)
    f <- with_theta(f, theta, is_estimated)
    if (!is_estimated) return(f)
    loglik <- function(theta) f$loglik_at(means$mu, theta)
    best <- optimize(function(log_theta) loglik(exp(log_theta)), c(-12, 18), maximum = TRUE, tol = 1e-3)$objective
    # Theta never reaches infinity, and the more records there are, the further below that limit a sound fit stops.
    at_limit <- theta > 100 * mean(means$y) && loglik(Inf) > max(best - shortfall, f$loglik + shortfall)
    limit <- "theta runs to infinity, and loglik is that of the limit"
    if (at_limit) return(modifyList(f, list(loglik = loglik(Inf), remarks = limit, departures = limit)))
    if (f$converged == "yes") f$converged <- converged(gain + best - f$loglik)
    f
  }

  # However the smoothness was chosen, REML included, the AIC rests on the likelihood of the data at the fitted means.
  read_gam <- function(fit) {
    loadNamespace("mgcv")  # or a fit read from a file would get the logLik method of a glm
    family <- fit$family
    is_random <- function(smooth) inherits(smooth, c("random.effect", "fs.interaction")) || any(vapply(smooth$margin, is_random, NA))
    has_random_effects <- any(vapply(fit$smooth, is_random, NA)) || !is.null(fit$paraPen)
    f <- list(mixed_likelihood = if (has_random_effects) "conditional")
    name <- family_name(family)
    is_known <- name %in% c(count_families, amount_families) || startsWith(name, "quasi")
    if (!is_known || isTRUE(fit$AR1.rho != 0))
      return(c(f, read_unknown(fit, paste("gam with", if (is_known) "correlated errors" else paste("the family", name)))))
    means <- means_of(fit$y, fit$fitted.values, fit$prior.weights, fit$model)
    estimates_theta <- isTRUE(family$n.theta > 0)  # a Tweedie's theta is its power
    # nb() and tw() keep their estimate inside the family, where a later fit overwrites it.
    if (estimates_theta && !isTRUE(all.equal(deviance_of(family, means), fit$deviance, tolerance = 1e-6)))
      stop("its family object was used again by a later fit. Write nb() or tw() in each call.")
    f$k <- by_loglik(fit)$k - fit$scale.estimated - estimates_theta  # the effective degrees of freedom
    f$converged <- gam_converged(fit, means$kept)
    theta <- if (name == "Negative Binomial") 1 / (family$variance(1) - 1)
    f <- with_family(c(f, by_frame(fit, fit$model, means$kept)), family, means, theta, if (!fit$scale.estimated) fit$sig2)
    f <- with_theta(f, theta, estimates_theta)
    if (name %in% c("poisson", "binomial") && fit$sig2 != 1) f$method <- "quasi"
    if (name == "binomial" && inherits(fit, "bam") && !all_one(f$frequencies)) f$departures <- "it takes the weights for trials"
    f
  }

  # The search moves the coefficients that have no penalty. For the smooths there is only mgcv's word.
  gam_converged <- function(fit, kept) {
    if (length(fit$smooth) && isFALSE(fit$converged)) return("no")
    if (!is.null(fit$paraPen)) return("yes")
    design <- list(x = model.matrix(fit$pterms, fit$model), offset = fit$linear.predictors)
    converged(glm_gain(fit, design, kept))
  }

  quadrature_points <- function(fit) max(fit@devcomp$dims[["nAGQ"]], 1L)

  read_lmer <- function(fit) {
    loadNamespace("lme4")
    weights <- fit@resp$weights  # weights(fit) may be padded with NA for the rows that were left out
    if (any(weights == 0)) stop("lmer has no likelihood with weights of 0. Leave those rows out.")
    f <- c(by_loglik(fit), by_frame(fit, fit@frame), list(
      lower = lme4::getME(fit, "y"), precisions = weights, mixed_likelihood = "marginal", converged = converged(mixed_gain(fit))))
    if (lme4::isREML(fit)) c(f, list(method = "REML", design = lme4::getME(fit, "X"))) else f
  }

  read_glmer <- function(fit) {
    loadNamespace("lme4")
    name <- family_name(family(fit))
    if (!name %in% count_families)
      stop("for the family ", name, ", glmer's logLik is not the model's likelihood, so AIC does not apply. ",
           'Fit it with gam and s(group, bs = "re"), or with lmer on the logs.')
    means <- means_of(lme4::getME(fit, "y"), lme4::getME(fit, "mu"), fit@resp$weights, fit@frame)
    theta <- if (name == "Negative Binomial") lme4::getME(fit, "glmer.nb.theta")
    f <- c(by_frame(fit, fit@frame, means$kept), list(
      k = length(fit@beta) + length(free_variances(fit)), mixed_likelihood = "marginal", quadrature_points = quadrature_points(fit)))
    f <- with_family(f, family(fit), means, theta)
    if (is.null(f$loglik_at)) return(f)
    is_estimated <- !is.null(attr(fit, "nevals"))  # the mark of glmer.nb
    if (is_estimated && f$quadrature_points > 1)
      stop("with nAGQ above 1, glmer.nb drops a term that depends on theta, and so misses the maximum. Fit it with nAGQ = 1.")
    f <- with_theta(f, theta, is_estimated)
    f$departures <- if (length(f$constants)) "it counts theta, which it was handed"
    reported <- by_loglik(fit)$loglik
    laplace <- f$loglik - sum(fit@devcomp$cmp[c("ldL2", "ussq")]) / 2
    if (f$quadrature_points == 1 && !isTRUE(abs(reported - laplace) < shortfall))
      stop("with these weights, glmer did not maximise the likelihood. Fit whole counts, with exposure as an offset.")
    # With more points, lme4 leaves out the saturated model's log-likelihood. The Laplace value shows whether it did.
    readings <- reported + c(0, if (f$quadrature_points > 1) f$loglik_at(means$y, theta))
    f$loglik <- readings[which.min(abs(readings - laplace))]
    if (f$loglik != reported) f$departures <- c(f$departures, "with nAGQ above 1 it drops a constant, which is restored here")
    f$converged <- converged(mixed_gain(fit))
    if (fit@devcomp$dims[["nAGQ"]] == 0) f$remarks <- "nAGQ = 0 does not seek the maximum"
    f
  }

  read_pscl <- function(fit) {
    loadNamespace("pscl")
    frame <- stored_frame(fit)
    w <- or_ones(fit$weights, nrow(frame)); kept <- w > 0
    y <- round(as.double(frame[[1]]))[kept]
    designs <- predictors <- list()
    for (side in c("count", "zero")) {
      designs[[side]] <- model.matrix(fit, side)[kept, , drop = FALSE]
      offset <- if (is.null(fit$offset[[side]])) 0 else fit$offset[[side]][kept]
      predictors[[side]] <- drop(designs[[side]] %*% coef(fit, side)) + offset
    }
    for (i in seq_along(fit$theta)) {
      name <- paste0("log_theta_", if (inherits(fit, "hurdle")) names(fit$theta)[i] else "count")
      predictors[[name]] <- log(fit$theta[[i]])
      designs[[name]] <- matrix(1, length(y))
    }
    gain <- predictors_gain(function(at) w[kept] * pscl_logliks(fit, y, at), predictors, designs)
    c(by_loglik(fit), by_frame(fit, frame, kept), list(
      lower = y, frequencies = w[kept], measure = "mass", converged = converged(gain)))
  }

  # Each record's log-likelihood at the linear predictors `at`.
  pscl_logliks <- function(fit, y, at) {
    is_hurdle <- inherits(fit, "hurdle")
    log_mass <- function(side, counts) {
      theta <- switch(if (is_hurdle) fit$dist[[side]] else fit$dist,
        poisson = Inf, geometric = 1, negbin = exp(at[[paste0("log_theta_", side)]]))
      dnbinom(counts, theta, mu = exp(at[[side]]), log = TRUE)
    }
    own <- log_mass("count", y)
    if (!is_hurdle) {
      inflation <- fit$linkinv(at$zero)
      return(ifelse(y == 0, log(inflation + (1 - inflation) * exp(own)), log1p(-inflation) + own))
    }
    above_zero <- function(side) -expm1(log_mass(side, 0))
    crossing <- if (fit$dist$zero == "binomial") fit$linkinv(at$zero) else above_zero("zero")
    ifelse(y == 0, log1p(-crossing), log(crossing) + own - log(above_zero("count")))
  }

  read_survreg <- function(fit) {
    y <- unclass(stored_response(fit)); time <- y[, 1]
    status <- y[, ncol(y)]  # as for intervals: 0 right, 1 exact, 2 left, 3 interval
    if (attr(y, "type") == "left") status <- 2 - status
    upper <- replace(ifelse(status == 3, y[, 2], time), status == 0, Inf)
    f <- list(loglik = fit$loglik[2], k = sum(fit$df) - sum(is.na(fit$coefficients)), converged = data_gone,
              lower = ifelse(status == 2, -Inf, time), upper = upper, frequencies = fit$weights, rows = rownames(y))
    distribution <- if (is.list(fit$dist)) fit$dist else survival::survreg.distributions[[fit$dist]]
    if (is.list(fit$dist) && !any(vapply(survival::survreg.distributions, identical, NA, fit$dist))) f$density_source <- "own"
    if (anyNA(fit$coefficients)) f$departures <- "it counts aliased coefficients"
    scale_is_fixed <- fit$idf == 1 && is.null(distribution$scale)
    if (scale_is_fixed) f$constants <- given("scale", fit$scale)
    design <- design_of(fit)
    if (!is.null(design)) f$variables <- by_frame(fit, design$frame)$variables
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

  read_coxph <- function(fit) {
    loadNamespace("survival")
    if (length(attr(fit$terms, "specials")$tt)) return(read_unknown(fit, "coxph with tt()"))
    y <- unclass(stored_response(fit))
    time <- y[, ncol(y) - 1]; is_event <- y[, ncol(y)] == 1
    f <- c(by_loglik(fit), list(lower = time, upper = ifelse(is_event, time, Inf), frequencies = fit$weights,
                                likelihood = "partial", converged = data_gone))
    refit <- or_null(cox_refit(fit))
    # A refit that starts from another value has other data.
    if (!isTRUE(abs(refit$loglik[1] - f$loglik) < 1e-4)) return(f)
    f$converged <- converged(max(refit$loglik) - f$loglik)
    w <- or_ones(fit$weights, length(time))
    timed <- list(values = time, repeats = w)
    stratum_marks <- ave(w * cumulative_ranks(time, w), refit$group) / ave(w, refit$group)
    events_so_far <- c(0, cumsum((w * is_event)[order(time)]))
    events_missed <- if (ncol(y) == 3) events_so_far[findInterval(y[, 1], sort(time)) + 1] else 0
    has_ties <- anyDuplicated(data.frame(time, refit$group)[is_event, ]) > 0
    # Without tied rows, every method takes a weighted event as Breslow's takes repeated ones.
    ties <- if (has_ties) fit$method else if (any(w[is_event] > 1)) "breslow" else "no"
    f$tells_weights_from_rows <- ties %in% c("efron", "exact")
    f$risk_sets <- paste(collapse = "; ", c(
      paste(ties, "ties"),
      if (nlevels(refit$group) > 1) sprintf("%d strata, %s", nlevels(refit$group), check(timed, stratum_marks)),
      if (any(events_missed > 0)) paste("late entry,", check(timed, events_missed))))
    c(f, by_frame(fit, refit$frame))
  }

  # Goes on from a Cox model's estimates. Gives the log-likelihoods at the start and end, the strata and the model frame.
  cox_refit <- function(fit) {
    frame <- model.frame(fit)
    strata <- survival::strata
    stratifiers <- survival::untangle.specials(fit$terms, "strata")$vars
    group <- if (length(stratifiers)) strata(frame[stratifiers]) else factor(rep(1, nrow(frame)))
    y <- fit$y
    shift <- if (is.null(model.offset(frame))) numeric(nrow(frame)) else model.offset(frame)
    x <- if (length(coef(fit))) model.matrix(fit, frame)
    formula <- if (is.null(x)) y ~ offset(shift) + strata(group) else y ~ x + offset(shift) + strata(group)
    settings <- list(formula, weights = fit$weights, ties = fit$method, robust = FALSE)
    if (!is.null(x)) settings$init <- replace(coef(fit), is.na(coef(fit)), 0)
    list(loglik = suppressWarnings(do.call(survival::coxph, settings))$loglik, group = group, frame = frame)
  }

  read_fitdist <- function(fit) {
    data <- if (inherits(fit, "fitdist")) list(left = fit$data, right = fit$data) else fit$censdata
    if (length(data$left) != fit$n) stop("it holds only part of its data. Fit it again with keepdata = TRUE.")
    f <- list(loglik = fit$loglik, k = length(fit$estimate), printed = fit$aic, frequencies = fit$weights,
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
    if (!is_standard || is_masked) f$density_source <- "own"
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
    up_to_zero <- function() do.call(paste0("p", fit$distname), c(0, as.list(fit$estimate), fit$fix.arg), envir = places[[found]])
    f$is_positive <- isTRUE(or_null(up_to_zero()) == 0)
    f
  }

  # fitdistr keeps neither its data nor its density, so it comes as list(fit, data).
  read_fitdistr <- function(pair) {
    loadNamespace("MASS")
    if (inherits(pair, "fitdistr")) return(read_unknown(pair, "fitdistr, given alone and not as list(fit, data)"))
    if (length(pair) != 2 || !inherits(pair[[1]], "fitdistr") || !is.numeric(pair[[2]]))
      stop("a list must hold a fit of fitdistr and then its data.")
    fit <- pair[[1]]; x <- as.double(pair[[2]])
    if (length(x) != fit$n) stop("it was fitted to ", fit$n, " values, and ", length(x), " are given.")
    names <- c("beta", "cauchy", "chisq", "exp", "f", "gamma", "lnorm", "logis", "norm", "weibull", "geom", "nbinom", "pois")
    log_scaled_t <- function(x, m, s, df, ...) dt((x - m) / s, df, log = TRUE) - log(s)
    densities <- c(mget(paste0("d", names), asNamespace("stats")), log_scaled_t)
    logliks <- lapply(densities, function(density) function(estimates) {
      total <- or_null(suppressWarnings(sum(do.call(density, c(list(x, log = TRUE), as.list(estimates))))))
      if (isTRUE(is.finite(total))) total else -Inf
    })
    # The density is the one that gives the fit's own log-likelihood, which also shows that the data are the right ones.
    found <- Position(function(loglik) abs(loglik(fit$estimate) - fit$loglik) < 1e-4, logliks)
    if (is.na(found)) return(read_unknown(fit, "fitdistr, with a density of your own, a fixed parameter or other data"))
    c(by_loglik(fit), list(lower = x, measure = if (names[found] %in% c("geom", "nbinom", "pois")) "mass" else "density",
                           converged = converged(search(logliks[[found]], fit$estimate) - fit$loglik)))
  }

  # Only what R's generics tell. The rest stays blank.
  read_unknown <- function(fit, description = class(fit)[1]) {
    f <- or_null(by_loglik(fit))
    if (inherits(fit, c("gamm", "glmmPQL"))) stop("it was fitted by ", class(fit)[1], ", which gives no AIC. Use gam, lmer or glmer.")
    if (inherits(fit, "rlm") || !isTRUE(is.finite(f$loglik + f$k)))
      stop("the class ", class(fit)[1], " has no maximised log-likelihood with a count of parameters, so AIC does not apply. ",
           "If logLik() should give one, load the package that made the fit.")
    f <- c(f, list(unknown_class = description, n = or_null(stats4::nobs(fit)), measure = NA, converged = NA))
    is_cox <- inherits(fit, "coxph") || identical(or_null(family(fit)$family), "Cox PH")
    if (is_cox) return(modifyList(f, list(likelihood = "partial", n = NULL)))  # its nobs counts only the events
    if (inherits(fit, c("lme", "glmmTMB"))) f$mixed_likelihood <- "marginal"
    is_restricted <- !inherits(fit, "gam") && (identical(part(fit, "method"), "REML") || isTRUE(or_null(getCall(fit)$REML)))
    if (is_restricted) f$method <- "REML"
    frame <- or_null(model.frame(fit))
    # What weights or a response of several columns mean is the class's own affair.
    is_plain <- is.data.frame(frame) && is.null(model.weights(frame)) && isTRUE(attr(attr(frame, "terms"), "response") == 1)
    y <- if (is_plain) frame[[1]]
    if (is.factor(y)) y <- as.integer(y) - 1
    if (!(is.numeric(y) || is.logical(y)) || NCOL(y) > 1 || anyNA(y) || isTRUE(length(y) != f$n)) return(f)
    c(f, by_frame(fit, frame), list(lower = as.double(y)))
  }

  # ---- The table's cells. rows.py writes the same texts. ----

  # A checksum of one mark for each record and of the rank of its response. Neither row order nor unit changes it.
  check <- function(f, marks, counts = f$repeats) {
    sprintf("check %.10g", sum(counts * sqrt(marks * (cumulative_ranks(f$values, counts) + 0.1))))
  }

  # For each value, the number of records at or below it.
  cumulative_ranks <- function(values, counts) {
    sorted <- order(values)
    cumsum(counts[sorted])[findInterval(values, values[sorted])]
  }

  # To a curve of positive amounts, a band from 0 is the same as one with no lower bound.
  open_bands <- function(fits) {
    if (!any(vapply(fits, function(f) any(f$lower == -Inf), NA))) return(fits)
    lapply(fits, function(f) {
      if (isTRUE(f$is_positive)) f$lower[f$lower == 0 & f$upper > 0 & f$upper < Inf] <- -Inf
      f
    })
  }

  censoring <- function(f) {
    left <- f$lower == -Inf; right <- f$upper == Inf; between <- f$lower != f$upper & !left & !right
    counts <- c(left = sum(f$repeats[left]), right = sum(f$repeats[right]), interval = sum(f$repeats[between]))
    if (all(counts == 0)) return("none")
    marks <- ifelse(between, (f$upper - f$lower) / (abs(f$upper) + abs(f$lower)), 2 * left + 3 * right)
    paste(c(sprintf("%.0f %s", counts, names(counts))[counts > 0], check(f, marks)), collapse = ", ")
  }

  row <- function(f) {
    cells <- data.frame(loglik = as.double(f$loglik), k = f$k, n = c(f[["n"]], NA)[1], fingerprint = NA,
      likelihood = f$likelihood, measure = f$measure, method = f$method, converged = f$converged,
      censoring = NA, case_weights = NA, n_exact = NA_real_, sum_ln = NA_real_,
      terms = f$terms, software = paste("R", getRversion()), remarks = as.character(f$remarks), stringsAsFactors = FALSE)
    if (is.null(f$values)) return(cells)
    cells$n <- sum(f$repeats)
    cells$fingerprint <- xlaic_fingerprint(f$values, f$repeats)
    if (!is.null(f$unknown_class)) return(cells)
    cells$censoring <- censoring(f)
    # These say how the likelihood changes with the unit. A partial one does not, and a restricted one is of n - p contrasts.
    exact <- f$lower == f$upper & f$measure == "density" & f$likelihood == "full"
    cells$n_exact <- sum(f$frequencies[exact]) - if (is.null(f$design)) 0 else ncol(f$design)
    if (any(exact) && all(f$values[exact] > 0) && is.null(f$design)) cells$sum_ln <- sum(f$frequencies[exact] * log(f$values[exact]))
    cells
  }

  # REML fits get the same text if their designs have the same span and units, whatever the columns' names.
  fixed_effects <- function(fits) {
    listed <- vapply(fits, function(f) if (nzchar(f$terms)) f$terms else "1", "")
    checks <- vapply(fits, function(f) {
      if (is.null(f$design)) return(NA_character_)
      parts <- qr(f$design)
      unexplained <- sqrt(sum(qr.resid(parts, f$values)^2) / sum(f$values^2))
      sprintf("check %.8g", unexplained * exp(mean(log(abs(diag(parts$qr))))))
    }, "")
    texts <- ifelse(is.na(checks), NA, paste0(listed[match(checks, checks)], ", ", checks))
    # An ML fit beside them is refused for its method, and should not be for its check too.
    twins <- texts[!is.na(texts)][match(listed, listed[!is.na(texts)])]
    unname(ifelse(!is.na(texts), texts, ifelse(is.na(twins), listed, twins)))
  }

  add_occasional_columns <- function(table, fits) {
    for (name in c("mixed_likelihood", "quadrature_points", "risk_sets", "density_source", "unknown_class")) {
      cells <- unlist(lapply(fits, function(f) c(f[[name]], NA)[1]), use.names = FALSE)
      if (!all(is.na(cells))) table[[name]] <- cells
    }
    table
  }

  # The library's own AIC and the reason, for each model whose AIC in the table is another.
  add_printed_scores <- function(table, fits) {
    printed <- vapply(fits, function(f) as.double(c(f$printed, NA)[1]), 0, USE.NAMES = FALSE)
    differs <- function(i, k) isTRUE(abs(printed[i] - 2 * (as.double(k) - table$loglik[i])) > 0.005)
    differing <- Filter(function(i) differs(i, table$k[i]), seq_along(fits))
    if (!length(differing)) return(table)
    table[c("printed_score", "printed_reason")] <- list(NA_real_, NA)
    for (i in differing) {
      f <- fits[[i]]
      if (is.null(f$departures) && printed[i] == Inf) f$departures <- "it takes the logarithm of a weight of 0"
      reasons <- c(if (differs(i, f$k)) f$departures, if (table$k[i] != f$k) paste("k is declared here as", table$k[i]))
      table[i, c("printed_score", "printed_reason")] <- list(printed[i], paste(reasons, collapse = "; "))
    }
    table
  }

  case_weights <- function(fits, n) {
    # The same n in fewer rows: frequencies only abbreviate the records.
    abbreviated <- length(unique(n)) == 1 && length(unique(sapply(fits, function(f) length(f$values)))) > 1
    abbreviated <- abbreviated && !any(unlist(lapply(fits, function(f) f$tells_weights_from_rows)))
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

  # ---- Whether fits used the same records, which equal fingerprints do not show. This follows records.py. ----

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
  add_samples <- function(table, fits, with_records) {
    fits[with_records] <- lapply(fits[with_records], function(f) c(f, list(ranks = cumulative_ranks(f$values, f$repeats), chance_of_tie = chance_of_tie(f$values))))
    first <- rep(NA, length(fits)); doubts <- rep(NA, length(fits))  # `first` is the first fit of the same records
    several <- FALSE
    for (i in intersect(order(-vapply(fits, function(f) length(f$variables$used), 0)), with_records)) {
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
    if (several) table$data <- ifelse(is.na(first), NA, paste0(prefix, "the rows used by ", table$model[first]))
    if (!all(is.na(doubts))) table$records_doubt <- doubts
    table
  }

  environment()
})
