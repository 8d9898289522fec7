/* Transposes tiles through local memory, so that both reads and writes are of neighbours.
 * Dimension 0 counts the tiles of a matrix, and dimension 1 matrices. */
#define TILE ISN_CL_TRANSPOSE_TILE

KERNEL(GROUP_SIZE) transpose(isn_cl_transpose p, INPUT(x), OUTPUT(y)) {
    local block tile[TILE][TILE + 1];
    const uint across = (p.columns + TILE - 1) / TILE;
    const uint top = (uint)get_group_id(0) / across * TILE;
    const uint left = (uint)get_group_id(0) % across * TILE;
    const int3 at = walk_offsets(&p.walk, get_group_id(1));
    for (uint i = get_local_id(0); i < TILE * TILE; i += GROUP_SIZE) {
        const uint row = top + i / TILE, column = left + i % TILE;
        if (row < p.rows && column < p.columns)
            tile[i / TILE][i % TILE] =
                DATA(const block, x)[at.x + (int)row * p.x_row_stride + (int)column];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_local_id(0); i < TILE * TILE; i += GROUP_SIZE) {
        const uint row = top + i % TILE, column = left + i / TILE;
        if (row < p.rows && column < p.columns)
            DATA(block, y)[at.y + (int)column * p.y_column_stride + (int)row] =
                tile[i % TILE][i / TILE];
    }
}
