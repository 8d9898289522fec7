/* The functions of one real value. */

INLINE float logistic(float x) {
    return 1 / (1 + exp(-x));
}

INLINE float activate(int function, float x, float alpha) {
    switch (function) {
    case ISN_CL_ABS: return fabs(x);
    case ISN_CL_NEG: return -x;
    case ISN_CL_SIGN: return x > 0 ? 1 : x < 0 ? -1 : x;
    case ISN_CL_FLOOR: return floor(x);
    case ISN_CL_CEIL: return ceil(x);
    case ISN_CL_ROUND: return rint(x);
    case ISN_CL_SQUARE: return x * x;
    case ISN_CL_SQRT: return sqrt(x);
    case ISN_CL_RSQRT: return rsqrt(x);
    case ISN_CL_EXP: return exp(x);
    case ISN_CL_LOG: return log(x);
    case ISN_CL_SIN: return sin(x);
    case ISN_CL_COS: return cos(x);
    case ISN_CL_TANH: return tanh(x);
    case ISN_CL_ERF: return erf(x);
    case ISN_CL_LOGISTIC: return logistic(x);
    case ISN_CL_LEAKY_RELU: return x < 0 ? alpha * x : x;
    case ISN_CL_ELU: return x < 0 ? alpha * expm1(x) : x;
    case ISN_CL_GELU: return 0.5f * x * (1 + erf(x * M_SQRT1_2_F));
    case ISN_CL_GELU_TANH:
        return x * logistic(2 * M_2_SQRTPI_F * M_SQRT1_2_F * (x + 0.044715f * x * x * x));
    case ISN_CL_HARD_SWISH: return x * clamp(x + 3, 0.0f, 6.0f) * (1.0f / 6);
    case ISN_CL_SOFTPLUS: return fmax(x, 0) + log1p(exp(-fabs(x)));
    case ISN_CL_SWISH: return x * logistic(x);
    default: return x;
    }
}

INLINE float4 activate4(int function, float4 x, float alpha) {
    return (float4)(activate(function, x.x, alpha), activate(function, x.y, alpha),
                    activate(function, x.z, alpha), activate(function, x.w, alpha));
}
