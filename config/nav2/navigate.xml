<!-- Plan once and follow the path. If either fails, back up and plan again: a car cannot spin. -->
<root BTCPP_format="4" main_tree_to_execute="Navigate">
  <BehaviorTree ID="Navigate">
    <RecoveryNode number_of_retries="6">
      <PipelineSequence>
        <Fallback>
          <ReactiveSequence>
            <Inverter><GlobalUpdatedGoal/></Inverter>
            <IsPathValid path="{path}"/>
          </ReactiveSequence>
          <ComputePathToPose goal="{goal}" path="{path}" planner_id="GridBased"/>
        </Fallback>
        <FollowPath path="{path}" controller_id="FollowPath"/>
      </PipelineSequence>
      <ForceSuccess>
        <BackUp backup_dist="0.5" backup_speed="0.25"/>
      </ForceSuccess>
    </RecoveryNode>
  </BehaviorTree>
</root>
