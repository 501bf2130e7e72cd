"""Inertial identification: regressors, parametrisations and estimators."""
