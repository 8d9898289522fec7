/* Attention whose scores never leave the work group: see isn_cl_attention.
 *
 * A group takes QUERIES queries and SPAN columns of v, and goes through the keys SPAN at a time,
 * rescaling its sums whenever a larger score turns up. A work item has four of the queries, and
 * four keys or columns. */
#define QUERIES ISN_CL_ATTENTION_QUERIES
#define SPAN ISN_CL_ATTENTION_SPAN
#define LANES (SPAN / 4)
#define ITEMS (QUERIES / 4 * LANES)
#define DEPTH_STEP 32
/* In fours. The spare one spreads the rows over the banks of local memory. */
#define DEPTH_PITCH (DEPTH_STEP / 4 + 1)
#define WEIGHT_PITCH (LANES + 1)

/* Some rows of a matrix, from some column on. */
typedef struct view {
    global const element *start;
    uint stride, rows, columns;
} view;

INLINE view view_of(global const element *x, isn_cl_attention_strides strides, uint2 entry,
                    uint2 first, uint2 size) {
    return (view){x + entry.x * strides.batch + entry.y * strides.head + first.x * strides.row +
                      first.y,
                  strides.row, size.x - first.x, size.y - first.y};
}

/* Fills `rows` by `columns` floats, with zeros past the matrix's edges. */
INLINE void stage(local float4 *to, uint pitch, uint rows, uint columns, view from) {
    _Pragma("unroll 16") for (uint done = 0; done < rows * columns; done += ITEMS) {
        const uint i = done + get_local_id(0), row = i / columns, column = i % columns;
        element stored = 0;
        if ((row < from.rows) & (column < from.columns))
            stored = from.start[row * from.stride + column];
        ((local float *)to)[4 * row * pitch + column] = decode(stored, 0);
    }
}

INLINE float add_products(float4 a, float4 b, float total) {
    return MULTIPLY_ADD(a.w, b.w, MULTIPLY_ADD(a.z, b.z, MULTIPLY_ADD(a.y, b.y, MULTIPLY_ADD(a.x, b.x, total))));
}

INLINE float masked(const isn_cl_attention *p, global const uchar *mask, uint2 entry, uint query,
                    uint key, float score) {
    if (query >= p->queries || key >= p->keys || (p->is_causal && key > query))
        return -INFINITY;
    const uint index = entry.x * p->mask.batch + entry.y * p->mask.head + query * p->mask.row +
                       key * p->mask_column;
    if (p->mask_format == ISN_CL_BOOL)
        return mask[index] ? score : -INFINITY;
    return p->has_mask ? score + decode(((global const element *)mask)[index], 0) : score;
}

/* exp(score - largest), which a hidden key makes 0 even if all are hidden. */
INLINE float weight_of(float score, float largest) {
    return score == -INFINITY ? 0 : exp(score - largest);
}

KERNEL(ITEMS)
attention(isn_cl_attention p, INPUT(q), INPUT(k), INPUT(v), INPUT(mask), OUTPUT(y)) {
    local float4 operands[SPAN * LANES], weights[QUERIES * WEIGHT_PITCH], peers[QUERIES * LANES / 4];
    local float4 *keys = operands + QUERIES * DEPTH_PITCH;
    const uint lane = get_local_id(0) % LANES, first_row = get_local_id(0) / LANES * 4;
    uint rest = get_group_id(0);
    const uint first_query = split(&rest, p.query_blocks) * QUERIES;
    const uint head = split(&rest, p.heads), first_column = get_group_id(1) * SPAN;
    const uint2 entry = (uint2)(rest, head), key_entry = (uint2)(rest, quotient(head, p.sharing));
    const uint end = p.is_causal ? min(p.keys, first_query + QUERIES) : p.keys;

    float largest[4] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY}, totals[4] = {0, 0, 0, 0};
    float4 sums[4] = {(float4)0, (float4)0, (float4)0, (float4)0};
    for (uint first_key = 0; first_key < end; first_key += SPAN) {
        float scores[4][4] = {{0}};
        for (uint depth = 0; depth < p.depth; depth += DEPTH_STEP) {
            barrier(CLK_LOCAL_MEM_FENCE);
            stage(operands, DEPTH_PITCH, QUERIES, DEPTH_STEP,
                  view_of(DATA(const element, q), p.q, entry, (uint2)(first_query, depth),
                          (uint2)(p.queries, p.depth)));
            stage(keys, DEPTH_PITCH, SPAN, DEPTH_STEP,
                  view_of(DATA(const element, k), p.k, key_entry, (uint2)(first_key, depth),
                          (uint2)(end, p.depth)));
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int d = 0; d < DEPTH_STEP / 4; d++)
                UNROLL for (int i = 0; i < 4; i++)
                    UNROLL for (int j = 0; j < 4; j++)
                        scores[i][j] = add_products(operands[(first_row + i) * DEPTH_PITCH + d],
                                                    keys[(lane + j * LANES) * DEPTH_PITCH + d],
                                                    scores[i][j]);
        }
        UNROLL for (int i = 0; i < 4; i++) {
            float best = largest[i];
            UNROLL for (int j = 0; j < 4; j++) {
                scores[i][j] = masked(&p, DATA(const uchar, mask), entry, first_query + first_row + i,
                                      first_key + lane + j * LANES, scores[i][j] * p.scale);
                best = fmax(best, scores[i][j]);
            }
            ((local float *)peers)[(first_row + i) * LANES + lane] = best;
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        stage(operands, LANES, SPAN, SPAN,
              view_of(DATA(const element, v), p.v, key_entry, (uint2)(first_key, first_column),
                      (uint2)(end, p.value_depth)));
        UNROLL for (int i = 0; i < 4; i++) {
            local const float4 *row = peers + (first_row + i) * LANES / 4;
            const float4 four = fmax(fmax(row[0], row[1]), fmax(row[2], row[3]));
            const float best = fmax(fmax(four.x, four.y), fmax(four.z, four.w));
            const float shrink = weight_of(largest[i], best);
            largest[i] = best;
            totals[i] *= shrink;
            sums[i] *= shrink;
            UNROLL for (int j = 0; j < 4; j++) {
                const float weight = weight_of(scores[i][j], best);
                ((local float *)weights)[4 * (first_row + i) * WEIGHT_PITCH + lane + j * LANES] = weight;
                totals[i] += weight;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint four = 0; four < min((uint)LANES, (end - first_key + 3) / 4); four++) {
            local const float4 *values = operands + 4 * four * LANES + lane;
            UNROLL for (int i = 0; i < 4; i++) {
                const float4 w = weights[(first_row + i) * WEIGHT_PITCH + four];
                sums[i] = MULTIPLY_ADD(w.xxxx, values[0], sums[i]);
                sums[i] = MULTIPLY_ADD(w.yyyy, values[LANES], sums[i]);
                sums[i] = MULTIPLY_ADD(w.zzzz, values[2 * LANES], sums[i]);
                sums[i] = MULTIPLY_ADD(w.wwww, values[3 * LANES], sums[i]);
            }
        }
    }

    UNROLL for (int i = 0; i < 4; i++)
        ((local float *)peers)[(first_row + i) * LANES + lane] = totals[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint column = first_column + 4 * lane;
    UNROLL for (int i = 0; i < 4; i++) {
        local const float4 *row = peers + (first_row + i) * LANES / 4;
        const float4 four = row[0] + row[1] + row[2] + row[3];
        const float total = four.x + four.y + four.z + four.w;
        const uint query = first_query + first_row + i;
        if (query < p.queries && column < p.value_depth)
            store4(DATA(element, y) + rest * p.y.batch + head * p.y.head + query * p.y.row + column,
                   encode4(total == 0 ? (float4)0 : sums[i] / total), false, p.value_depth - column);
    }
}
