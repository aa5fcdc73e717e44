# Writes the data sets and figures that test_against_r.py reads. Run it in this folder: Rscript figures.R
# The data are from R's datasets package: mtcars (Henderson and Velleman, 1981), airquality (New York State
# Department of Conservation, 1973), warpbreaks (Tippett, 1950) and trees (Ryan, Joiner and Ryan, 1976).
library(sandwich)
breaks <- transform(warpbreaks, wool = as.character(wool), tension = as.character(tension))
sets <- list(mtcars = mtcars[c("mpg", "cyl", "hp", "wt", "am", "carb")], airquality = airquality[1:60, ],
             warpbreaks = breaks, trees = trees)
for (name in names(sets)) write.csv(sets[[name]], paste0(name, ".csv"))

models <- list(
  c("mtcars", "mpg ~ wt * factor(cyl) + log(hp)", ""),
  c("mtcars", "mpg ~ 0 + factor(am) + wt:factor(am) + I(hp/wt)", "carb"),
  c("airquality", "log(Ozone) ~ Solar.R + Wind + I(Wind^2) + sqrt(Temp)", ""),
  c("airquality", "Ozone ~ Wind * Temp", "Day"),
  c("warpbreaks", "breaks ~ wool * tension", ""),
  c("trees", "log10(Volume) ~ 0 + log10(Girth) + exp(Height/100)", ""))

figures <- NULL
for (model in models) {
  data <- sets[[model[1]]]
  data$w <- if (nzchar(model[3])) data[[model[3]]] else 1
  rownames(data) <- NULL
  fit <- lm(as.formula(model[2]), data, weights = w)
  s <- summary(fit)
  plain <- function(x) gsub("factor\\((\\w+)\\)", "\\1", x)
  x <- gsub("(factor\\(\\w+\\)|wool|tension)(\\w)", "\\1=\\2", names(coef(fit)))
  x <- plain(sub("(Intercept)", "Intercept", x, fixed = TRUE))
  put <- function(stat, args, value) {
    name <- if (is.null(args)) stat else sprintf("%s[%s]", stat, args)
    figures <<- rbind(figures, data.frame(data = model[1], formula = model[2], weights = model[3], name,
                                          value = sprintf("%.12g", value)))
  }
  for (j in 1:4) put(c("coef", "se", "t", "p")[j], x, coef(s)[, j])
  put("ci_low", paste0(x[2], ",0.9"), confint(fit, level = 0.9)[2, 1])
  e <- weighted.residuals(fit)
  put(c("sigma", "r2", "r2_adjusted", "f", "aic_r", "bic_r", "press", "durbin_watson"), NULL,
      c(s$sigma, s$r.squared, s$adj.r.squared, s$fstatistic[1], AIC(fit), BIC(fit),
        sum((e / (1 - hatvalues(fit)))^2), sum(diff(e)^2) / sum(e^2)))
  put("residual_quantile", c(0, 0.25, 0.5), quantile(e)[1:3])
  table <- head(anova(fit), -1)
  put("ss_sequential", plain(rownames(table)), table$`Sum Sq`)
  last <- tail(drop1(fit, test = "F"), 1)
  put(c("f_partial", "p"), plain(rownames(last)), c(last$`F value`, last$`Pr(>F)`))
  for (type in 0:3) put(paste0("hc", type, " se"), x[2], sqrt(vcovHC(fit, paste0("HC", type))[2, 2]))
  i <- 7
  row <- names(e)[i]
  put(c("fitted", "leverage", "standardized", "studentized", "cooks_d", "dffits"), row,
      c(fitted(fit)[i], hatvalues(fit)[i], rstandard(fit)[i], rstudent(fit)[i], cooks.distance(fit)[i], dffits(fit)[i]))
  put("dfbetas", paste0(row, ",", x[2]), dfbetas(fit)[i, 2])
  new <- data[row, ]
  put(c("new fit_low", "new fit_high"), row, predict(fit, new, interval = "confidence")[2:3])
  put(c("new prediction_low", "new prediction_high"), row,
      predict(fit, new, interval = "prediction", weights = new$w)[2:3])
}
write.csv(figures, "figures.csv", row.names = FALSE)
