<?xml version="1.0" encoding="UTF-8"?>
<!-- What drivers expose but Debian's gl.xml is too old to list, in the registry's own schema. -->
<registry>
    <enums>
        <enum value="0x9559" name="GL_MESH_SHADER_EXT" group="ShaderType"/>
        <enum value="0x955A" name="GL_TASK_SHADER_EXT" group="ShaderType"/>
    </enums>
    <commands>
        <command>
            <proto>void <name>glDrawMeshTasksEXT</name></proto>
            <param><ptype>GLuint</ptype> <name>num_groups_x</name></param>
            <param><ptype>GLuint</ptype> <name>num_groups_y</name></param>
            <param><ptype>GLuint</ptype> <name>num_groups_z</name></param>
        </command>
        <command>
            <proto>void <name>glDrawMeshTasksIndirectEXT</name></proto>
            <param><ptype>GLintptr</ptype> <name>indirect</name></param>
        </command>
        <command>
            <proto>void <name>glMultiDrawMeshTasksIndirectEXT</name></proto>
            <param><ptype>GLintptr</ptype> <name>indirect</name></param>
            <param><ptype>GLsizei</ptype> <name>drawcount</name></param>
            <param><ptype>GLsizei</ptype> <name>stride</name></param>
        </command>
        <command>
            <proto>void <name>glMultiDrawMeshTasksIndirectCountEXT</name></proto>
            <param><ptype>GLintptr</ptype> <name>indirect</name></param>
            <param><ptype>GLintptr</ptype> <name>drawcount</name></param>
            <param><ptype>GLsizei</ptype> <name>maxdrawcount</name></param>
            <param><ptype>GLsizei</ptype> <name>stride</name></param>
        </command>
    </commands>
    <extensions>
        <extension name="GL_EXT_mesh_shader" supported="gl|glcore|gles2">
            <require>
                <command name="glDrawMeshTasksEXT"/>
                <command name="glDrawMeshTasksIndirectEXT"/>
                <command name="glMultiDrawMeshTasksIndirectEXT"/>
                <command name="glMultiDrawMeshTasksIndirectCountEXT"/>
            </require>
        </extension>
    </extensions>
</registry>
