# Writes the tables of test_r_libraries.py. The data sets come with the packages; `costs` is synthetic.
suppressPackageStartupMessages({
  library(MASS); library(mgcv); library(lme4); library(pscl); library(statmod); library(survival)
})
options(warn = -1)
source("xlaic.R")
case <- function(name, ..., declared = list()) {
  fits <- suppressMessages(list(...))
  if (is.null(names(fits))) names(fits) <- LETTERS[seq_along(fits)]
  table <- do.call(xlaic_table, c(list(fits, response = "outcome", observation = "policy", unit = "count"), declared))
  xlaic_write(table, paste0(name, ".csv"))
}
motor <- transform(Insurance, age = as.integer(Age), cell = interaction(District, Group))
papers <- transform(bioChemists, w = rep(0:2, 305))
papers$ment[c(3, 400)] <- NA
set.seed(1)
costs <- data.frame(x = runif(300), exposure = runif(300, 0.2, 1))
costs$premium <- rTweedie(exp(5 + sin(4 * costs$x)), 1.5, 30)
claims <- Claims ~ age + offset(log(Holders))
by_cell <- update(claims, ~ . + (1 | cell))
herds <- cbind(incidence, size - incidence) ~ period + (1 | herd)
hp <- mtcars$hp

# Fits whose log-likelihood and k are the library's own.
plain <- suppressMessages(list(
  gam = gam(Claims ~ District + s(age, k = 4), poisson, motor, offset = log(Holders)),
  "gam by REML" = gam(Ozone ~ s(Temp), data = airquality, weights = Wind, method = "REML", na.action = na.exclude),
  "gam, negative binomial" = gam(art ~ fem + s(ment), nb, papers),
  "gam, binomial" = gam(cbind(incidence, size - incidence) ~ period + s(herd, bs = "re"), binomial, cbpp),
  bam = bam(art ~ fem + s(ment), poisson, papers, discrete = TRUE),
  lmer = lmer(Reaction ~ Days + (Days | Subject), sleepstudy, REML = FALSE, weights = Days + 1),
  "lmer by REML" = lmer(Ozone ~ Temp + (1 | Month), airquality, na.action = na.exclude),
  glmer = glmer(by_cell, motor, poisson),
  "glmer, binomial" = glmer(herds, cbpp, binomial),
  glmer.nb = glmer.nb(Days ~ Sex + (1 | Age), quine),
  zeroinfl = zeroinfl(art ~ fem + ment + offset(log(phd)) | ment, papers, weights = w),
  "zeroinfl, negative binomial" = zeroinfl(art ~ fem + ment | ment, papers, dist = "negbin"),
  hurdle = hurdle(art ~ fem + ment, papers, dist = "geometric", link = "cloglog"),
  "hurdle of two counts" = hurdle(art ~ fem + ment, papers, dist = "negbin", zero.dist = "poisson"),
  coxph = coxph(Surv(time, status) ~ age + ph.ecog + strata(sex), lung),
  fitdistr = fitdistr(hp, "gamma")))
plain$"glmer, rows left out" <- glmer(Ozone ~ Wind + (1 | Month), airquality, poisson, na.action = na.exclude)
if (packageVersion("lme4") >= "2.0") {  # its structured terms have fewer parameters than theta has entries
  plain$"lmer, cs" <- lmer(Reaction ~ Days + cs(0 + factor(Days %/% 4) | Subject), sleepstudy, REML = FALSE)
  plain$"glmer, ar1" <- glmer(cbind(incidence, size - incidence) ~ 1 + ar1(0 + period | herd), cbpp, binomial)
}
own <- data.frame(model = names(plain), loglik = sapply(plain, logLik), k = sapply(plain, function(fit) attr(logLik(fit), "df")))
plain$fitdistr <- list(plain$fitdistr, hp)
mixed <- function() serialize(lapply(plain[c("lmer", "glmer")], function(fit) list(fitted(fit), VarCorr(fit), vcov(fit))), NULL)
before <- mixed()
xlaic_write(xlaic_table(plain), "plain.csv")
stopifnot("reading a fit of lme4 changed it" = identical(before, mixed()))
xlaic_write(own, "own.csv")

# Fits that are scored by a convention of xlaic's, and what is needed to score them afresh.
weighted <- glm(premium ~ x, tweedie(1.5, 0), costs, weights = exposure)
write.csv(transform(costs, mu = fitted(weighted)), "costs.csv", row.names = FALSE)
case("Tweedie", weighted, gam(premium ~ x, tw(1.5), costs, weights = exposure), glm(premium ~ x, Tweedie(1.5, "log"), costs, weights = exposure))
nine <- glmer(herds, cbpp, binomial, nAGQ = 9)
write.csv(transform(cbpp, eta = predict(nine, re.form = NA), sd = getME(nine, "theta")), "herds.csv", row.names = FALSE)
case("nine points", nine, glm(cbind(incidence, size - incidence) ~ period, binomial, cbpp))
printing <- list(
  "weight divides the variance" = glm(Ozone ~ Temp, Gamma("log"), airquality, weights = Day),
  "scale is not the maximum" = gam(Ozone ~ s(Temp), Gamma("log"), airquality),
  "drops a constant" = nine,
  "each rate for a count" = glm(Claims / Holders ~ age, poisson, motor, weights = Holders),
  "weight of 0" = glm(ment ~ phd, data = papers, weights = w),
  "weights for trials" = bam(cbind(incidence, size - incidence) ~ period, binomial, cbpp, weights = as.integer(period)),
  "counts theta" = glmer(Days ~ Sex + (1 | Age), quine, negative.binomial(2)),
  "given scale" = gam(Ozone ~ s(Temp), Gamma("log"), airquality, scale = 0.3),
  "k is declared" = lm(Ozone ~ Temp, airquality))
for (reason in names(printing))
  case(reason, printing[[reason]], declared = list(k = if (reason == "k is declared") 5))
xlaic_write(data.frame(model = names(printing), AIC = sapply(printing, AIC)), "printed.csv")

# One model from several libraries.
case("Poisson", glm(claims, poisson, motor), gam(claims, poisson, motor), bam(claims, poisson, motor),
  gam(Claims / Holders ~ age, poisson, motor, weights = Holders))
case("negative binomial", glm.nb(Days ~ Sex, quine), gam(Days ~ Sex, nb, quine, method = "ML"), bam(Days ~ Sex, nb, quine))
case("gamma", glm(hp ~ 1, Gamma("log")), gam(hp ~ 1, Gamma("log")), list(fitdistr(hp, "gamma"), hp))
case("zeros", zeroinfl(art ~ 1, papers), hurdle(art ~ 1, papers))
case("two scales of time", survreg(Surv(time) ~ 1, lung), list(fitdistr(lung$time, "weibull"), lung$time))

# Each trap, and then its harmless neighbour.
sleep <- function(formula, ...) lmer(formula, sleepstudy, ...)
case("REML against ML", sleep(Reaction ~ Days + (1 | Subject)), lm(Reaction ~ Days, sleepstudy))
case("REML against ML, neighbour", sleep(Reaction ~ Days + (1 | Subject), REML = FALSE), lm(Reaction ~ Days, sleepstudy),
  gam(Reaction ~ s(Days, k = 4), data = sleepstudy, method = "REML"))
case("other fixed effects", sleep(Reaction ~ Days + (1 | Subject)), sleep(Reaction ~ 1 + (1 | Subject)))
case("other fixed effects, neighbour", sleep(Reaction ~ Days + (1 | Subject)), sleep(Reaction ~ I(Days - 4) + (Days | Subject)))
case("a predictor in another unit", sleep(Reaction ~ Days + (1 | Subject)),
  lmer(Reaction ~ Days + (Days | Subject), transform(sleepstudy, Days = Days / 7)))
case("a predictor in another unit, neighbour", sleep(Reaction ~ Days + (1 | Subject), REML = FALSE),
  lmer(Reaction ~ Days + (Days | Subject), transform(sleepstudy, Days = Days / 7), REML = FALSE))
random_gam <- gam(update(claims, ~ . + s(cell, bs = "re")), poisson, motor, method = "REML")
case("conditional", random_gam, plain$glmer, glm(claims, poisson, motor))
case("conditional, neighbour", plain$gam, plain$glmer, glm(claims, poisson, motor))
case("conditional alone", random_gam, plain$gam, glm(claims, poisson, motor))
case("quadrature", nine, glmer(herds, cbpp, binomial))
case("quadrature, neighbour", nine, glmer(incidence / size ~ 1 + (1 | herd), cbpp, binomial, weights = size, nAGQ = 9))
cox <- function(terms, ...) coxph(update(Surv(time, status) ~ 1, terms), lung, model = TRUE, ...)
case("Cox", cox(~ age), survreg(Surv(time, status) ~ age, lung))
case("Cox, neighbour", cox(~ age), cox(~ age + sex), cox(~ 1))
case("strata", cox(~ age), cox(~ age + strata(sex)))
case("strata, neighbour", cox(~ age + strata(sex)), cox(~ strata(sex == 1)))
case("ties", cox(~ age), cox(~ sex, ties = "breslow"))
case("ties, neighbour", coxph(Surv(exposure) ~ x, costs), coxph(Surv(exposure) ~ premium, costs, ties = "breslow"))
case("late entry", coxph(Surv(start, stop, event) ~ age, heart), coxph(Surv(stop, event) ~ age, heart))
case("late entry, neighbour", coxph(Surv(0 * start, stop, event) ~ year, heart), coxph(Surv(stop, event) ~ age, heart))
counted <- transform(heart, w = rep(1:2, 86))
untied <- counted[!duplicated(counted$stop), ]
stratified <- Surv(start, stop, event) ~ age + strata(surgery)
weighted <- function(rows, ties) coxph(stratified, rows, weights = w, ties = ties, model = TRUE)
repeated <- function(rows, ties) coxph(stratified, rows[rep(seq_len(nrow(rows)), rows$w), ], ties = ties, model = TRUE)
case("Efron's weights", weighted(counted, "efron"), repeated(counted, "efron"))
case("Efron's weights, neighbour", weighted(counted, "breslow"), repeated(counted, "breslow"))
case("weights without ties", weighted(untied, "efron"), weighted(untied, "breslow"), repeated(untied, "breslow"))
bands <- data.frame(left = hp %/% 100 * 100, right = hp %/% 100 * 100 + 100)
open <- transform(bands, left = replace(left, left == 0, NA))
case("a band from 0", fitdistrplus::fitdistcens(bands, "norm"), fitdistrplus::fitdistcens(open, "norm"))
case("a band from 0, neighbour", fitdistrplus::fitdistcens(bands, "lnorm"),
  survreg(Surv(left, right, type = "interval2") ~ 1, open, dist = "lognormal"))
motor$rate <- readBin(writeBin(motor$Claims / motor$Holders, raw(), size = 4), "double", nrow(motor), size = 4)
case("single precision", glm(rate ~ age, poisson, motor, weights = Holders), glm(claims, poisson, motor))
case("millions", glm(hp * 1e5 + 0.3 ~ 1, poisson))
case("logs, fitdistr", list(fitdistr(hp, "lognormal"), hp), list(fitdistr(log(hp), "normal"), log(hp)))
case("log of time", survreg(Surv(time, status) ~ age, lung), survreg(Surv(log(time), status) ~ age, lung, dist = "gaussian"))
case("log of time, neighbour", survreg(Surv(time, status) ~ age, lung), survreg(Surv(time, status) ~ age, lung, dist = "lognormal"))
case("zeros as a density", gam(premium ~ x, tw, costs), lm(premium ~ x, costs))
case("zeros as a density, neighbour", gam(premium ~ s(x), tw, costs), glm(premium ~ x, tweedie(1.6, 0), costs), declared = list(k = c(B = 3)))
case("dropped rows", zeroinfl(art ~ fem | ment, papers), gam(art ~ s(phd), nb, papers))
case("dropped rows, neighbour", zeroinfl(art ~ fem | ment, papers), gam(art ~ s(ment), nb, papers), glmer(art ~ ment + (1 | kid5), papers, poisson))
case("free scale", gam(claims, poisson, motor, scale = -1), plain$gam)
case("free scale, neighbour", gam(claims, poisson, motor, scale = 1), plain$gam)

shuffled <- function(rows) rows[sample(nrow(rows)), ]
case("shuffled, Cox", coxph(Surv(start, stop, event) ~ age + strata(surgery), heart),
  coxph(Surv(start, stop, event) ~ year + strata(surgery), shuffled(heart), model = TRUE))
case("shuffled, REML", sleep(Reaction ~ Days + (1 | Subject)), lmer(Reaction ~ Days + (Days | Subject), shuffled(sleepstudy)))

case("stopped short",
  gam = gam(art ~ s(ment), poisson, papers, control = list(maxit = 1)),
  lmer = sleep(Reaction ~ Days + (1 | Subject), start = 5, control = lmerControl(optimizer = NULL)),
  glmer = glmer(herds, cbpp, binomial, control = glmerControl(optCtrl = list(maxfun = 8), nAGQ0initStep = FALSE)),
  zeroinfl = zeroinfl(art ~ ment, papers, dist = "negbin", reltol = 0.01),
  hurdle = hurdle(art ~ ment, papers, dist = "negbin", reltol = 0.1),
  coxph = cox(~ age + sex, iter.max = 0),
  fitdistr = list(fitdistr(hp, "weibull", list(shape = 1, scale = 50), control = list(reltol = 0.1)), hp))
case("scaled t", list(fitdistr(hp, "t"), hp), lm(hp ~ 1))
case("on a boundary", zeroinfl(Days ~ 1, quine, dist = "negbin"), glmer(Days ~ Age + (1 | Age), quine, poisson))

ozone <- na.omit(airquality)
linear <- lm(Ozone ~ Temp, ozone)
case("nls", linear, nls(Ozone ~ a * exp(b * Temp), ozone, list(a = 1, b = 0.05)))
case("gam of another family", linear, gam(Ozone ~ s(Temp), scat, ozone))
case("polr", polr(Sat ~ Infl, housing, weights = Freq), polr(Sat ~ Type, housing, weights = Freq))
case("S4", list(fitdistr(hp, "gamma"), hp), stats4::mle(function(mean = 100) -sum(dexp(hp, 1 / mean, log = TRUE)), nobs = 32L))
case("penalised Cox", cox(~ age), cox(~ pspline(age)))
case("fitdistr alone", fitdistr(hp, "gamma"), fitdistr(hp, "lognormal"))
case("fitdistr with other data", list(fitdistr(hp, "gamma"), hp), list(fitdistr(log(hp), "normal"), hp))
case("unknown, on logs", linear, gam(log(Ozone) ~ s(Temp), scat, ozone))
case("unknown, on other rows", linear, nls(Ozone ~ a * exp(b * Temp), airquality, list(a = 1, b = 0.05)))
case("unknown, by REML", linear, nlme::gls(Ozone ~ Temp, ozone))
case("unknown, with other fixed effects", nlme::lme(Ozone ~ Temp, ozone, ~ 1 | Month), nlme::lme(Ozone ~ Wind, ozone, ~ 1 | Month))
case("unknown, partial", survreg(Surv(time, status) ~ age, lung), cox(~ pspline(age)))

shared <- nb()
calls <- alist(
  "AIC does not apply" = loess(Ozone ~ Temp, ozone),
  "gives no AIC" = gamm(Ozone ~ s(Temp), data = ozone),
  "not the model's likelihood" = glmer(Ozone ~ Temp + (1 | Month), ozone, Gamma("log")),
  "exposure as an offset" = glmer(Claims / Holders ~ age + (1 | cell), motor, poisson, weights = Holders),
  "with nAGQ = 1" = glmer.nb(Days ~ Sex + (1 | Age), quine, nAGQ = 3),
  "weights of 0" = lmer(Reaction ~ 1 + (1 | Subject), sleepstudy, weights = Days),
  "used again" = list(gam(Days ~ 1, shared, quine), gam(Days ~ Age * Eth, shared, quine))[[1]],
  "32 values, and 31" = list(fitdistr(hp, "gamma"), hp[-1]),
  "and then its data" = list(linear, hp))
message_of <- function(call) {
  fit <- suppressMessages(eval(call))
  tryCatch({ xlaic_table(list(A = fit)); "" }, error = conditionMessage)
}
write.csv(data.frame(expected = names(calls), messages = sapply(calls, message_of)), "errors.csv", row.names = FALSE)
