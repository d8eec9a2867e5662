"""For each reader, as "file.function", the classes that it reads, as "library: names"."""

TRANSFORMERS = {
    "compose.pipeline": "sklearn: Pipeline; imblearn: Pipeline; feature_engine: Pipeline",
    "compose.column_transformer": "sklearn: ColumnTransformer",
    "compose.union": "sklearn: FeatureUnion",
    "compose.frozen": "sklearn: FrozenEstimator",
    "scalers.scaler": "sklearn: MaxAbsScaler MinMaxScaler RobustScaler StandardScaler",
    "scalers.power": "sklearn: PowerTransformer",
    "quantiles.quantiles": "sklearn: QuantileTransformer",
    "splines.splines": "sklearn: SplineTransformer",
    "bins.discretizer": "sklearn: KBinsDiscretizer",
    "bins.binarizer": "sklearn: Binarizer",
    "imputers.simple": "sklearn: SimpleImputer",
    "imputers.from_other_cells": "sklearn: IterativeImputer KNNImputer",
    "imputers.indicator": "sklearn: MissingIndicator",
    "encoders.one_hot": "sklearn: OneHotEncoder",
    "encoders.codes": "sklearn: OrdinalEncoder TargetEncoder",
    "functions.function": "sklearn: FunctionTransformer",
    "functions.polynomial": "sklearn: PolynomialFeatures",
    "functions.cast": "skl2onnx: CastTransformer",
    "functions.term_weights": "sklearn: TfidfTransformer",
    "kernels.components": "sklearn: KernelPCA",
    "members.predictions": "sklearn: StackingRegressor VotingRegressor",
    "projections.selector": """sklearn: GenericUnivariateSelect RFE RFECV SelectFdr SelectFpr SelectFromModel SelectFwe
        SelectKBest SelectPercentile SequentialFeatureSelector VarianceThreshold""",
    "projections.projection": """sklearn: CCA FactorAnalysis FastICA GaussianRandomProjection IncrementalPCA
        LinearDiscriminantAnalysis MiniBatchSparsePCA NeighborhoodComponentsAnalysis PCA PLSCanonical PLSRegression
        PLSSVD SparsePCA SparseRandomProjection TruncatedSVD""",
    "optbinning.process": "optbinning: BinningProcess",
    "optbinning.single": "optbinning: ContinuousOptimalBinning MulticlassOptimalBinning OptimalBinning",
    "category_encoders.encoder": """category_encoders: BackwardDifferenceEncoder BaseNEncoder BinaryEncoder
        CatBoostEncoder CountEncoder CountTargetEncoder GLMMEncoder GrayEncoder HashingEncoder HelmertEncoder
        JamesSteinEncoder LeaveOneOutEncoder MEstimateEncoder MultiHotEncoder OneHotEncoder OrdinalEncoder
        PolynomialEncoder QuantileEncoder RankHotEncoder SumEncoder SummaryEncoder TargetEncoder WOEEncoder""",
    "feature_engine.encoder": """feature_engine: CountFrequencyEncoder DecisionTreeEncoder MatchCategories MeanEncoder
        OneHotEncoder OrdinalEncoder RareLabelEncoder StringSimilarityEncoder WoEEncoder""",
    "feature_engine.imputer": """feature_engine: ArbitraryNumberImputer CategoricalImputer EndTailImputer
        MeanMedianImputer RandomSampleImputer""",
    "feature_engine.indicator": "feature_engine: AddMissingIndicator",
    "feature_engine.capper": "feature_engine: ArbitraryOutlierCapper Winsorizer",
    "feature_engine.discretiser": """feature_engine: ArbitraryDiscretiser DecisionTreeDiscretiser
        EqualFrequencyDiscretiser EqualWidthDiscretiser GeometricWidthDiscretiser""",
    "feature_engine.transformer": """feature_engine: BoxCoxTransformer LogCpTransformer LogTransformer
        MeanNormalizationScaler PowerTransformer YeoJohnsonTransformer""",
    "feature_engine.selector": """feature_engine: DropConstantFeatures DropCorrelatedFeatures DropDuplicateFeatures
        DropFeatures DropHighPSIFeatures MRMR ProbeFeatureSelection RecursiveFeatureAddition RecursiveFeatureElimination
        SelectByInformationValue SelectByShuffling SelectBySingleFeaturePerformance SelectByTargetMeanPerformance
        SmartCorrelatedSelection""",
    "feature_engine.wrapper": "feature_engine: SklearnTransformerWrapper",
}

MODELS = {
    "compose.pipeline_model": "sklearn: Pipeline; imblearn: Pipeline; feature_engine: Pipeline",
    "wrappers.wrapper": """sklearn: FixedThresholdClassifier FrozenEstimator GridSearchCV HalvingGridSearchCV
        HalvingRandomSearchCV RANSACRegressor RandomizedSearchCV SelfTrainingClassifier TunedThresholdClassifierCV""",
    "wrappers.eliminator": "sklearn: RFE RFECV",
    "wrappers.transformed_target": "sklearn: TransformedTargetRegressor",
    "linear.classifier": """sklearn: LinearDiscriminantAnalysis LinearSVC LogisticRegression LogisticRegressionCV
        PassiveAggressiveClassifier Perceptron RidgeClassifier RidgeClassifierCV SGDClassifier""",
    "linear.regressor": """sklearn: ARDRegression BayesianRidge ElasticNet ElasticNetCV HuberRegressor Lars LarsCV Lasso
        LassoCV LassoLars LassoLarsCV LassoLarsIC LinearRegression LinearSVR MultiTaskElasticNet MultiTaskElasticNetCV
        MultiTaskLasso MultiTaskLassoCV OrthogonalMatchingPursuit OrthogonalMatchingPursuitCV PassiveAggressiveRegressor
        QuantileRegressor Ridge RidgeCV SGDRegressor TheilSenRegressor""",
    "linear.generalised": "sklearn: GammaRegressor PoissonRegressor TweedieRegressor",
    "linear.latent": "sklearn: CCA PLSCanonical PLSRegression",
    "linear.support_vectors": "sklearn: NuSVC NuSVR SVC SVR",
    "linear.counts": "sklearn: ComplementNB MultinomialNB",
    "kernels.gaussian_process": "sklearn: GaussianProcessRegressor",
    "members.only_output": "sklearn: MultiOutputRegressor",
    "perceptrons.perceptron": "sklearn: MLPClassifier MLPRegressor",
    "forests.forest": """sklearn: DecisionTreeClassifier DecisionTreeRegressor ExtraTreeClassifier ExtraTreeRegressor
        ExtraTreesClassifier ExtraTreesRegressor RandomForestClassifier RandomForestRegressor;
        imblearn: BalancedRandomForestClassifier""",
    "forests.gradient_boosting": "sklearn: GradientBoostingClassifier GradientBoostingRegressor",
    "forests.adaptive_boosting": "sklearn: AdaBoostClassifier; imblearn: RUSBoostClassifier",
    "histograms.histogram_boosting": "sklearn: HistGradientBoostingClassifier HistGradientBoostingRegressor",
    "calibration.calibrated": "sklearn: CalibratedClassifierCV",
    "ensembles.vote": "sklearn: VotingClassifier VotingRegressor",
    "ensembles.stack": "sklearn: StackingClassifier StackingRegressor",
    "ensembles.bag": """sklearn: BaggingClassifier BaggingRegressor;
        imblearn: BalancedBaggingClassifier EasyEnsembleClassifier""",
    "ensembles.one_against_the_rest": "sklearn: OneVsRestClassifier",
    "xgboost.trees": "xgboost: Booster XGBClassifier XGBRFClassifier XGBRFRegressor XGBRegressor",
    "lightgbm.trees": "lightgbm: Booster LGBMClassifier LGBMRegressor",
    "catboost.trees": "catboost: CatBoost CatBoostClassifier CatBoostRegressor",
    "optbinning.scorecard": "optbinning: Scorecard",
    "interpret.explainable_boosting": """interpret: DPExplainableBoostingClassifier DPExplainableBoostingRegressor
        ExplainableBoostingClassifier ExplainableBoostingRegressor""",
    "flaml.automl": "flaml: AutoML",
    "flaml.learner": """flaml: CatBoostEstimator ElasticNetEstimator ExtraTreesEstimator LGBMEstimator LRL1Classifier
        LRL2Classifier LassoLarsEstimator RandomForestEstimator XGBoostLimitDepthEstimator XGBoostSklearnEstimator""",
    "statsmodels.results": """statsmodels: BinaryResultsWrapper GLMResultsWrapper L1BinaryResultsWrapper
        L1PoissonResultsWrapper MultinomialResultsWrapper NegativeBinomialResultsWrapper PoissonResultsWrapper
        RLMResultsWrapper RegressionResultsWrapper RegularizedResultsWrapper""",
}
